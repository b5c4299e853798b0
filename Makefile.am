# One non-recursive build. Each folder lists its files in its own Makefile.mk.
# The build tree has bin/, lib/rmasim/ and share/rmasim/ as an installation does, so rmasim runs from either.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(GLIB_CFLAGS) $(XML_CFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(DW_CFLAGS) \
	$(GSL_CFLAGS) $(OTF2_CFLAGS) $(SIMGRID_CFLAGS) -DPKGLIBDIR='"$(pkglibdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=c11 $(TUNING) $(SANITIZERS) $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 $(SANITIZERS) $(WARNINGS)
ARFLAGS = cr

# Everything but main() and the rank's library, so that unit tests link what the command does.
noinst_LIBRARIES = librmasim.a
librmasim_a_SOURCES =
# It also becomes a shared library, which the fiber carrier loads into the program's process.
librmasim_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
librmasim_a_SHORTNAME = lib
LDADD = librmasim.a $(GLIB_LIBS) $(XML_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) $(DW_LIBS) \
	$(GSL_LIBS) $(OTF2_LIBS) $(SANITIZER_LIBS) -lstdc++ -ldl -lm

# Sources that are compiled into the rank's library as well.
command_sources =

bin_PROGRAMS =
check_PROGRAMS =
unit_tests =
system_tests =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy docs examples tools
# By name, as a package's build leaves its own files in debian/.
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/rules \
	debian/source/format debian/source/options

include src/base/Makefile.mk
include src/command/Makefile.mk
include src/stack/Makefile.mk
include src/rank/Makefile.mk
include src/profile/Makefile.mk
include src/platform/Makefile.mk
include src/host/Makefile.mk
include src/network/Makefile.mk
include src/storage/Makefile.mk
include src/engine/Makefile.mk
include src/rma/Makefile.mk
include src/computation/Makefile.mk
include src/sites/Makefile.mk
include src/carrier/Makefile.mk
include src/live/Makefile.mk
include src/trace/Makefile.mk
include src/recorder/Makefile.mk
include src/analysis/Makefile.mk
include src/report/Makefile.mk
include src/sweep/Makefile.mk
include src/calibrate/Makefile.mk
include src/cli/Makefile.mk
include platforms/Makefile.mk
include docs/Makefile.mk
include completion/Makefile.mk
include tests/Makefile.mk

librmasim_a_SOURCES += $(command_sources)

# See docs/performance.md. They measure wall time, so no test depends on them.
bench bench-scale: all
	BUILD_DIR='$(abs_builddir)' MPICC='$(MPICC)' $(srcdir)/tools/$@
.PHONY: bench bench-scale

# What clang-tidy needs to read any source or test.
print-lint-flags:
	@printf '%s\n' $(DEFS) -I$(abs_builddir) -I$(abs_builddir)/include -I$(abs_builddir)/src $(AM_CPPFLAGS) $(mpich_shim_cppflags) $(CHECK_CFLAGS)
.PHONY: print-lint-flags
