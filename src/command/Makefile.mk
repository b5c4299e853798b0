command_sources += src/command/calls.c src/command/calls.def src/command/calls.h src/command/channel.h \
	src/command/command.h src/command/element.c src/command/element.h src/command/layout.c src/command/layout.h
# So that reductions keep up with memory: at -O2, GCC vectorizes no loop of unknown length.
AM_CFLAGS += -ftree-vectorize
