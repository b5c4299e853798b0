librmasim_a_SOURCES += src/trace/actions.c src/trace/actions.h src/trace/control_flow.c src/trace/entry.c \
	src/trace/entry.h src/trace/load.c src/trace/parse.c src/trace/player.c src/trace/polls.h src/trace/reader.h src/trace/simgrid.c \
	src/trace/names.c src/trace/names.h src/trace/spool.c src/trace/spool.h src/trace/trace.h

