# The library inside each rank. Automake builds it as a program, which spares the project libtool.
include src/rank/runtime/Makefile.mk
include src/rank/mpi/Makefile.mk

pkginclude_HEADERS = src/rank/include/ampi.h src/rank/include/rmasim.h
system_tests += tests/system/abi.sh tests/system/abis.sh tests/system/loading.sh
EXTRA_DIST += tests/system/abi_lib.sh

ranklibdir = $(pkglibdir)
ranklib_PROGRAMS =

rank_cppflags = -D_GNU_SOURCE -I$(srcdir)/src -Isrc
# An error handler may throw a C++ exception through these frames. They must have no cleanups for it, since a static
# libgcc cannot run those for the program's unwinder. No lock is held during a handler.
rank_cflags = $(AM_CFLAGS) -fPIC -fno-plt -funwind-tables -fvisibility=hidden
# A shared libgcc would query the processor in every rank, which is slow in a VM.
rank_ldflags = -shared -Wl,-Bsymbolic-functions -static-libgcc -Wl,-z,now -Wl,-z,defs

# All but the shims. It is the same for every ABI, and sees no MPI's headers. See runtime/process.c for initfirst.
ranklib_PROGRAMS += lib/rmasim/libmpi-rmasim.so
lib_rmasim_libmpi_rmasim_so_SOURCES = $(rank_sources) $(command_sources) $(stack_sources) src/rank/abi/core.c src/rank/abi/core.h
nodist_lib_rmasim_libmpi_rmasim_so_SOURCES = src/rank/mpi/core/impl.h
lib_rmasim_libmpi_rmasim_so_CPPFLAGS = $(rank_cppflags)
lib_rmasim_libmpi_rmasim_so_CFLAGS = $(rank_cflags)
lib_rmasim_libmpi_rmasim_so_LDFLAGS = $(rank_ldflags) -Wl,-z,initfirst -Wl,-soname,libmpi-rmasim.so
lib_rmasim_libmpi_rmasim_so_LDADD = -lm
lib_rmasim_libmpi_rmasim_so_SHORTNAME = rank

bindings_inputs = $(srcdir)/src/rank/abi/bindings.awk $(srcdir)/src/command/calls.def $(srcdir)/src/command/calls_io.def
write_header = $(AWK) -v part=header -f $(bindings_inputs) >$@.new && mv $@.new $@

# A shim's rule names its abi.h and its symbols.def after these.
shim_inputs = $(bindings_inputs) src/rank/abi/mpi.i $(srcdir)/src/rank/abi/shim.h
write_shim = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -v part=shim -f $^ >$@.new && mv $@.new $@
shim_sources = src/rank/abi/callbacks.c src/rank/abi/plain_status.h src/rank/abi/shim.c src/rank/abi/shim.h \
	src/rank/abi/tools.c
shim_cflags = $(rank_cflags)
shim_ldflags = $(rank_ldflags) -Wl,-rpath,'$$ORIGIN'

src/rank/abi/mpi.i:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo '#include <mpi.h>' | $(CC) -E -P $(MPICH_CPPFLAGS) - >$@.new && mv $@.new $@
CLEANFILES += src/rank/abi/mpi.i

src/rank/mpi/core/impl.h: $(bindings_inputs)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(write_header)
BUILT_SOURCES += src/rank/mpi/core/impl.h
CLEANFILES += src/rank/mpi/core/impl.h
EXTRA_DIST += src/rank/abi/bindings.awk

include src/rank/abi/mpich/Makefile.mk
include src/rank/abi/openmpi/Makefile.mk
include src/rank/abi/standard/Makefile.mk

include src/rank/fibers/Makefile.mk

# It replaces malloc, and so is loaded only for --fold.
ranklib_PROGRAMS += lib/rmasim/libfold.so
lib_rmasim_libfold_so_SOURCES = src/rank/libc/malloc.c
lib_rmasim_libfold_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-builtin
lib_rmasim_libfold_so_LDFLAGS = -shared
lib_rmasim_libfold_so_LDADD =
lib_rmasim_libfold_so_SHORTNAME = fold

# It replaces free and abort, and so is loaded only for --races. A sanitizer's own start calls free.
ranklib_PROGRAMS += lib/rmasim/libraces.so
lib_rmasim_libraces_so_SOURCES = src/rank/libc/failures.c src/rank/libc/frees.c
lib_rmasim_libraces_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-builtin -fno-sanitize=all
lib_rmasim_libraces_so_LDFLAGS = -shared
lib_rmasim_libraces_so_LDADD =
lib_rmasim_libraces_so_SHORTNAME = races

include src/rank/sanitizer/Makefile.mk

# The build tree has the installed headers too, for programs that are built against it.
BUILT_SOURCES += include/rmasim
CLEANFILES += include/rmasim
include/rmasim:
	$(AM_V_GEN)$(MKDIR_P) include && $(LN_S) "$(abs_srcdir)/src/rank/include" $@
