command_sources += src/command/assertions.h src/command/blocks.h src/command/calls.c src/command/calls.def \
	src/command/calls.h src/command/channel.h src/command/command.h src/command/commands.def src/command/element.c \
	src/command/element.h src/command/fibers.h src/command/flags.h src/command/handover.h src/command/hints.c src/command/hints.h \
	src/command/kinds.h src/command/layout.c src/command/layout.h src/command/outstanding.c src/command/outstanding.h \
	src/command/peer_set.c src/command/peer_set.h src/command/polls.c src/command/polls.h src/command/ticks.h
unit_tests += tests/unit/peer_set
tests_unit_peer_set_LDADD = $(UNIT_LIBS)
# So that reductions keep up with memory: at -O2, GCC vectorizes no loop of unknown length.
AM_CFLAGS += -ftree-vectorize
command_sources += src/command/checksum.h src/command/notes.h
command_sources += src/command/calls_io.def src/command/files.h
command_sources += src/command/callers.c src/command/callers.h
