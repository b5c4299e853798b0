librmasim_a_SOURCES += src/trace/actions.c src/trace/actions.h src/trace/bits.h src/trace/control_flow.c src/trace/entry.c \
	src/trace/entry.h src/trace/load.c src/trace/parse.c src/trace/player.c src/trace/polls.h src/trace/reader.h src/trace/simgrid.c \
	src/trace/names.c src/trace/names.h src/trace/spool.c src/trace/spool.h src/trace/trace.h

librmasim_a_SOURCES += src/trace/capture.c src/trace/capture.h src/trace/crop.c src/trace/crop.h src/trace/fold.c \
	src/trace/fold.h src/trace/print.c src/trace/print.h src/trace/recording.c src/trace/recording.h
librmasim_a_SOURCES += src/trace/export.h
if HAVE_OTF2
librmasim_a_SOURCES += src/trace/export.c src/trace/otf2.h src/trace/otf2_archive.c src/trace/otf2_events.c
else
librmasim_a_SOURCES += src/trace/export_absent.c
endif
librmasim_a_SOURCES += src/trace/merge.c src/trace/merge.h src/trace/part.h

system_tests += tests/system/recorder.sh tests/system/recording.sh tests/system/replay.sh
EXTRA_DIST += tests/system/trace_lib.sh tests/traces traces
