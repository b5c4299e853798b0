# The library inside each rank. Automake builds it as a program, which spares the project libtool.
mpi_sources = src/mpi/link.h

# The channel's end, and libc
mpi_sources += src/mpi/libc.h src/mpi/libc_clocks.c src/mpi/libc_clocks.h src/mpi/libc_output.c src/mpi/link.c \
	src/mpi/link_call.h src/mpi/link_polls.c src/mpi/link_polls.h src/mpi/link_process.c src/mpi/link_process.h \
	src/mpi/link_queue.c src/mpi/link_queue.h src/mpi/link_sites.c src/mpi/link_sites.h src/mpi/link_stopwatch.c \
	src/mpi/link_stopwatch.h
mpi_sources += src/mpi/link_fold.c src/mpi/link_fold.h src/mpi/link_samples.c

# Groups, communicators, messages and collectives
mpi_sources += src/mpi/collective.c src/mpi/collective.h src/mpi/collective_move.c \
	src/mpi/collective_neighbor.c src/mpi/collective_reduce.c src/mpi/comm.c src/mpi/comm.h src/mpi/comm_create.c \
	src/mpi/environment.c src/mpi/grequest.c src/mpi/group.c src/mpi/group.h src/mpi/group_calls.c \
	src/mpi/intercomm.c src/mpi/numbers.h src/mpi/probe.c src/mpi/request.c src/mpi/request.h src/mpi/send_buffer.c \
	src/mpi/send_buffer.h src/mpi/send_receive.c src/mpi/topology.c src/mpi/topology.h src/mpi/topology_cart.c \
	src/mpi/topology_graph.c src/mpi/transfer.c src/mpi/transfer.h src/mpi/wait.c

# Windows
mpi_sources += src/mpi/alloc_mem.c src/mpi/epoch.c src/mpi/epoch.h src/mpi/epoch_active.c src/mpi/epoch_passive.c \
	src/mpi/one_sided.c src/mpi/pending.c src/mpi/pending.h src/mpi/rank_set.c src/mpi/rank_set.h src/mpi/spin.c \
	src/mpi/spin.h src/mpi/window.c src/mpi/window.h src/mpi/window_attach.c src/mpi/window_hints.c
pkginclude_HEADERS = src/mpi/ampi.h src/mpi/rmasim.h
unit_tests += tests/unit/rank_set
tests_unit_rank_set_SOURCES = tests/unit/rank_set.c src/mpi/rank_set.c
tests_unit_rank_set_LDADD = $(CHECK_LIBS)

# Bindings, errors, attributes and datatypes
mpi_sources += src/mpi/attribute.c src/mpi/attribute.h src/mpi/binding.c src/mpi/binding.h src/mpi/errhandler.c \
	src/mpi/errhandler.h src/mpi/error.c src/mpi/error.h src/mpi/handle.c src/mpi/handle.h src/mpi/heap.c \
	src/mpi/heap.h src/mpi/info.c src/mpi/info.h src/mpi/languages.c src/mpi/languages.h src/mpi/object.c \
	src/mpi/object.h src/mpi/status.h
mpi_sources += src/mpi/datatype.c src/mpi/datatype.h src/mpi/datatype_array.c src/mpi/datatype_create.c \
	src/mpi/datatype_named.c src/mpi/draft.c src/mpi/draft.h src/mpi/items.c src/mpi/items.h src/mpi/op.c \
	src/mpi/op.h src/mpi/pack.c src/mpi/recipe.c src/mpi/recipe.h src/mpi/sketch.c src/mpi/sketch.h

ranklibdir = $(pkglibdir)
ranklib_PROGRAMS = lib/rmasim/libmpich.so.12 lib/rmasim/libmpi.so.12

lib_rmasim_libmpich_so_12_SOURCES = $(mpi_sources) $(channel_sources)
nodist_lib_rmasim_libmpich_so_12_SOURCES = src/mpi/bindings.c src/mpi/impl.h
lib_rmasim_libmpich_so_12_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -Isrc $(MPICH_CPPFLAGS)
# An error handler may throw a C++ exception through these frames.
lib_rmasim_libmpich_so_12_CFLAGS = $(AM_CFLAGS) -fPIC -fno-plt -fexceptions -fvisibility=hidden
# See link_process.c for initfirst. A shared libgcc would query the processor in every rank, which is slow in a VM.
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
lib_rmasim_libfold_so_SOURCES = src/mpi/libc_malloc.c
lib_rmasim_libfold_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-builtin
lib_rmasim_libfold_so_LDFLAGS = -shared
lib_rmasim_libfold_so_LDADD =
lib_rmasim_libfold_so_SHORTNAME = fold

call_table = $(srcdir)/src/channel/calls.def
write_bindings = $(MKDIR_P) src/mpi && $(CC) -E -P $(MPICH_CPPFLAGS) -include mpi.h -x c /dev/null | \
	$(AWK) -v part=$$part -f $(srcdir)/src/mpi/bindings.awk $(call_table) - >$@.new && mv $@.new $@

src/mpi/impl.h: $(srcdir)/src/mpi/bindings.awk $(call_table)
	$(AM_V_GEN)part=header; $(write_bindings)
src/mpi/bindings.c: $(srcdir)/src/mpi/bindings.awk $(call_table)
	$(AM_V_GEN)part=source; $(write_bindings)

BUILT_SOURCES += src/mpi/impl.h
CLEANFILES += src/mpi/impl.h src/mpi/bindings.c
EXTRA_DIST += src/mpi/bindings.awk

# The build tree has the installed headers too, for programs that are built against it.
BUILT_SOURCES += include/rmasim
CLEANFILES += include/rmasim
include/rmasim:
	$(AM_V_GEN)$(MKDIR_P) include && $(LN_S) "$(abs_srcdir)/src/mpi" $@
