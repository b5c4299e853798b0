# The recorder is built as on a cluster, by its own Makefile: once for each MPI library that is installed.
recorders = lib/rmasim/librmasim-record-mpich.so
if HAVE_OPEN_MPI
recorders += lib/rmasim/librmasim-record-openmpi.so
endif
recorderdir = $(pkglibdir)
recorder_SCRIPTS = $(recorders)

recorder_sources = src/recorder/call.c src/recorder/collectives.c src/recorder/communicators.c \
	src/recorder/datatypes.c src/recorder/handles.c src/recorder/messages.c src/recorder/part.c \
	src/recorder/recorder.h src/recorder/requests.c src/recorder/sleeps.c src/recorder/unsupported.c \
	src/recorder/files.c src/recorder/windows.c src/recorder/wrap.h
recorder_inputs = $(recorder_sources) src/trace/format/entry.c src/trace/format/entry.h src/trace/format/part.h \
	$(command_sources) $(stack_sources)
EXTRA_DIST += $(recorder_sources) src/recorder/Makefile src/recorder/.clang-tidy
CLEANFILES += $(recorders) src/recorder/*/*/*.[od]

# Without CFLAGS or make's own flags: a library with sanitizers cannot be preloaded into users' programs.
make_recorder = MAKEFLAGS= MPICH_CC='$(CC)' OMPI_CC='$(CC)' $(MAKE) -s -f $(srcdir)/src/recorder/Makefile CFLAGS='-O2 -g $(WARNINGS)'

lib/rmasim/librmasim-record-mpich.so: $(recorder_inputs)
	$(AM_V_GEN)$(make_recorder) OUTPUT=$@ OBJECTS=src/recorder/mpich MPICC='$(MPICC)' && touch $@

lib/rmasim/librmasim-record-openmpi.so: $(recorder_inputs)
	$(AM_V_GEN)$(make_recorder) OUTPUT=$@ OBJECTS=src/recorder/openmpi MPICC='$(OPEN_MPICC)' && touch $@
