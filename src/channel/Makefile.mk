channel_sources += src/channel/channel.h src/channel/command.h src/channel/element.h src/channel/layout.h
channel_sources += src/channel/calls.c src/channel/calls.def src/channel/calls.h
channel_sources += src/channel/element.c src/channel/layout.c
