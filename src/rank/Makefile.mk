# The library inside each rank. Automake builds it as a program, which spares the project libtool.
include src/rank/runtime/Makefile.mk

rank_sources += src/rank/mpi/coll/collective.c src/rank/mpi/coll/collective.h src/rank/mpi/coll/collective_move.c \
	src/rank/mpi/coll/collective_neighbor.c src/rank/mpi/coll/collective_reduce.c
rank_sources += src/rank/mpi/core/attribute.c src/rank/mpi/core/attribute.h src/rank/mpi/core/binding.c \
	src/rank/mpi/core/binding.h src/rank/mpi/core/comm.c src/rank/mpi/core/comm.h src/rank/mpi/core/comm_create.c \
	src/rank/mpi/core/environment.c src/rank/mpi/core/errhandler.c src/rank/mpi/core/errhandler.h \
	src/rank/mpi/core/error.c src/rank/mpi/core/error.h src/rank/mpi/core/group.c src/rank/mpi/core/group.h \
	src/rank/mpi/core/group_calls.c src/rank/mpi/core/handle.c src/rank/mpi/core/handle.h src/rank/mpi/core/info.c \
	src/rank/mpi/core/info.h src/rank/mpi/core/intercomm.c src/rank/mpi/core/numbers.h src/rank/mpi/core/object.c \
	src/rank/mpi/core/object.h src/rank/mpi/core/status.h src/rank/mpi/core/topology.c src/rank/mpi/core/topology.h \
	src/rank/mpi/core/topology_cart.c src/rank/mpi/core/topology_graph.c
rank_sources += src/rank/mpi/datatype/datatype.c src/rank/mpi/datatype/datatype.h \
	src/rank/mpi/datatype/datatype_array.c src/rank/mpi/datatype/datatype_create.c \
	src/rank/mpi/datatype/datatype_named.c src/rank/mpi/datatype/draft.c src/rank/mpi/datatype/draft.h \
	src/rank/mpi/datatype/items.c src/rank/mpi/datatype/items.h src/rank/mpi/datatype/op.c src/rank/mpi/datatype/op.h \
	src/rank/mpi/datatype/pack.c src/rank/mpi/datatype/recipe.c src/rank/mpi/datatype/recipe.h \
	src/rank/mpi/datatype/sketch.c src/rank/mpi/datatype/sketch.h
rank_sources += src/rank/mpi/p2p/grequest.c src/rank/mpi/p2p/probe.c src/rank/mpi/p2p/request.c \
	src/rank/mpi/p2p/request.h src/rank/mpi/p2p/send_buffer.c src/rank/mpi/p2p/send_buffer.h \
	src/rank/mpi/p2p/send_receive.c src/rank/mpi/p2p/transfer.c src/rank/mpi/p2p/transfer.h src/rank/mpi/p2p/wait.c
rank_sources += src/rank/mpi/rma/alloc_mem.c src/rank/mpi/rma/epoch.c src/rank/mpi/rma/epoch.h \
	src/rank/mpi/rma/epoch_active.c src/rank/mpi/rma/epoch_passive.c src/rank/mpi/rma/one_sided.c \
	src/rank/mpi/rma/pending.c src/rank/mpi/rma/pending.h src/rank/mpi/rma/rank_set.c src/rank/mpi/rma/rank_set.h \
	src/rank/mpi/rma/spin.c src/rank/mpi/rma/spin.h src/rank/mpi/rma/window.c src/rank/mpi/rma/window.h \
	src/rank/mpi/rma/window_attach.c src/rank/mpi/rma/window_hints.c
rank_sources += src/rank/abi/mpich/languages.c src/rank/abi/mpich/languages.h

pkginclude_HEADERS = src/rank/include/ampi.h src/rank/include/rmasim.h
unit_tests += tests/unit/rank_set
tests_unit_rank_set_SOURCES = tests/unit/rank_set.c src/rank/mpi/rma/rank_set.c
tests_unit_rank_set_LDADD = $(CHECK_LIBS)

ranklibdir = $(pkglibdir)
ranklib_PROGRAMS = lib/rmasim/libmpich.so.12 lib/rmasim/libmpi.so.12

lib_rmasim_libmpich_so_12_SOURCES = $(rank_sources) $(command_sources)
nodist_lib_rmasim_libmpich_so_12_SOURCES = src/rank/abi/mpich/bindings.c src/rank/mpi/impl.h
lib_rmasim_libmpich_so_12_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -Isrc $(MPICH_CPPFLAGS)
# An error handler may throw a C++ exception through these frames.
lib_rmasim_libmpich_so_12_CFLAGS = $(AM_CFLAGS) -fPIC -fno-plt -fexceptions -fvisibility=hidden
# See runtime/process.c for initfirst. A shared libgcc would query the processor in every rank, which is slow in a VM.
lib_rmasim_libmpich_so_12_LDFLAGS = -shared -Wl,-soname,libmpich.so.12 -Wl,-Bsymbolic-functions \
	-static-libgcc -Wl,-z,initfirst -Wl,-z,now -Wl,-z,defs
lib_rmasim_libmpich_so_12_LDADD = -lm
lib_rmasim_libmpich_so_12_SHORTNAME = rank

# The name by which other builds of MPICH are known. It is empty, and only needs the library above.
lib_rmasim_libmpi_so_12_SOURCES =
lib_rmasim_libmpi_so_12_LDFLAGS = -shared -Wl,-soname,libmpi.so.12 -Wl,-rpath,'$$ORIGIN' -Wl,--no-as-needed
lib_rmasim_libmpi_so_12_LDADD = lib/rmasim/libmpich.so.12

# It replaces malloc, and so is loaded only for --fold.
ranklib_PROGRAMS += lib/rmasim/libfold.so
lib_rmasim_libfold_so_SOURCES = src/rank/libc/malloc.c
lib_rmasim_libfold_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-builtin
lib_rmasim_libfold_so_LDFLAGS = -shared
lib_rmasim_libfold_so_LDADD =
lib_rmasim_libfold_so_SHORTNAME = fold

call_table = $(srcdir)/src/command/calls.def
write_bindings = $(MKDIR_P) $(@D) && $(CC) -E -P $(MPICH_CPPFLAGS) -include mpi.h -x c /dev/null | \
	$(AWK) -v part=$$part -f $(srcdir)/src/rank/abi/mpich/bindings.awk $(call_table) - >$@.new && mv $@.new $@

src/rank/mpi/impl.h: $(srcdir)/src/rank/abi/mpich/bindings.awk $(call_table)
	$(AM_V_GEN)part=header; $(write_bindings)
src/rank/abi/mpich/bindings.c: $(srcdir)/src/rank/abi/mpich/bindings.awk $(call_table)
	$(AM_V_GEN)part=source; $(write_bindings)

BUILT_SOURCES += src/rank/mpi/impl.h
CLEANFILES += src/rank/mpi/impl.h src/rank/abi/mpich/bindings.c
EXTRA_DIST += src/rank/abi/mpich/bindings.awk

# The build tree has the installed headers too, for programs that are built against it.
BUILT_SOURCES += include/rmasim
CLEANFILES += include/rmasim
include/rmasim:
	$(AM_V_GEN)$(MKDIR_P) include && $(LN_S) "$(abs_srcdir)/src/rank/include" $@
