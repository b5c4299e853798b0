channel_sources += src/channel/command.h src/channel/element.h src/channel/layout.h
