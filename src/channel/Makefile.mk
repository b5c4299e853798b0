channel_sources += src/channel/channel.h src/channel/command.h src/channel/element.h src/channel/layout.h
channel_sources += src/channel/calls.c src/channel/calls.def src/channel/calls.h
channel_sources += src/channel/element.c src/channel/layout.c
# So that reductions keep up with memory: at -O2, GCC vectorizes no loop of unknown length.
AM_CFLAGS += -ftree-vectorize
