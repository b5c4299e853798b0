librmasim_a_SOURCES += src/trace/format/actions.c src/trace/format/actions.h src/trace/format/bits.h \
	src/trace/format/entry.c src/trace/format/entry.h src/trace/format/names.c src/trace/format/names.h \
	src/trace/format/part.h src/trace/format/print.c src/trace/format/print.h \
	src/trace/format/spool.c src/trace/format/spool.h
librmasim_a_SOURCES += src/trace/format/paths.c src/trace/format/paths.h
librmasim_a_SOURCES += src/trace/replay/control_flow.c src/trace/replay/load.c src/trace/replay/parse.c \
	src/trace/replay/player.c src/trace/replay/reader.h src/trace/replay/simgrid.c src/trace/replay/trace.h
librmasim_a_SOURCES += src/trace/record/capture.c src/trace/record/capture.h src/trace/record/condenser.c \
	src/trace/record/condenser.h src/trace/record/crop.c src/trace/record/crop.h src/trace/record/merge.c \
	src/trace/record/merge.h src/trace/record/recording.c src/trace/record/recording.h

system_tests += tests/system/recorder.sh tests/system/recording.sh tests/system/replay.sh
EXTRA_DIST += tests/system/trace_lib.sh tests/traces traces
librmasim_a_SOURCES += src/trace/replay/known_lines.c src/trace/replay/known_lines.h
librmasim_a_SOURCES += src/trace/replay/simgrid.h src/trace/replay/simgrid_messages.c src/trace/replay/simgrid_requests.c \
	src/trace/replay/simgrid_waits.c
system_tests += tests/system/simgrid_traces.sh
