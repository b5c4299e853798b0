# The library inside each rank. Automake builds it as a program, which spares the project libtool.
include src/rank/runtime/Makefile.mk
include src/rank/mpi/Makefile.mk

pkginclude_HEADERS = src/rank/include/ampi.h src/rank/include/rmasim.h
system_tests += tests/system/abi.sh

ranklibdir = $(pkglibdir)
ranklib_PROGRAMS =

rank_cppflags = -D_GNU_SOURCE -I$(srcdir)/src -Isrc
# An error handler may throw a C++ exception through these frames.
rank_cflags = $(AM_CFLAGS) -fPIC -fno-plt -fexceptions -fvisibility=hidden
# See runtime/process.c for initfirst. A shared libgcc would query the processor in every rank, which is slow in a VM.
rank_ldflags = -shared -Wl,-Bsymbolic-functions -static-libgcc -Wl,-z,initfirst -Wl,-z,now -Wl,-z,defs \
	-Wl,--whole-archive,librank.a,--no-whole-archive

# All but the shim. It is the same for every ABI, and sees no MPI's headers.
noinst_LIBRARIES += librank.a
librank_a_SOURCES = $(rank_sources) $(command_sources)
nodist_librank_a_SOURCES = src/rank/mpi/core/impl.h
librank_a_CPPFLAGS = $(rank_cppflags)
librank_a_CFLAGS = $(rank_cflags)
librank_a_SHORTNAME = rank

bindings_inputs = $(srcdir)/src/rank/abi/bindings.awk $(srcdir)/src/command/calls.def $(srcdir)/src/command/calls_io.def
# The second reads an ABI's preprocessed abi.h.
write_header = $(AWK) -v part=header -f $(bindings_inputs) >$@.new && mv $@.new $@
write_shim = $(AWK) -v part=shim -f $(bindings_inputs) - >$@.new && mv $@.new $@
shim_sources = src/rank/abi/shim.c src/rank/abi/shim.h

src/rank/mpi/core/impl.h: $(bindings_inputs)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(write_header)
BUILT_SOURCES += src/rank/mpi/core/impl.h
CLEANFILES += src/rank/mpi/core/impl.h
EXTRA_DIST += src/rank/abi/bindings.awk

include src/rank/abi/mpich/Makefile.mk

include src/rank/fibers/Makefile.mk

# It replaces malloc, and so is loaded only for --fold.
ranklib_PROGRAMS += lib/rmasim/libfold.so
lib_rmasim_libfold_so_SOURCES = src/rank/libc/malloc.c
lib_rmasim_libfold_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-builtin
lib_rmasim_libfold_so_LDFLAGS = -shared
lib_rmasim_libfold_so_LDADD =
lib_rmasim_libfold_so_SHORTNAME = fold

# The build tree has the installed headers too, for programs that are built against it.
BUILT_SOURCES += include/rmasim
CLEANFILES += include/rmasim
include/rmasim:
	$(AM_V_GEN)$(MKDIR_P) include && $(LN_S) "$(abs_srcdir)/src/rank/include" $@
