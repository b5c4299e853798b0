librmasim_a_SOURCES += src/live/affinity.c src/live/affinity.h src/live/arena.c src/live/arena.h \
	src/live/computing.c src/live/computing.h src/live/forecast.c src/live/forecast.h src/live/guesses.c \
	src/live/guesses.h src/live/launch.c src/live/launch.h src/live/limits.c src/live/limits.h src/live/live.c \
	src/live/live.h src/live/memory.c src/live/memory.h src/live/next.c src/live/program.c src/live/program.h \
	src/live/queue.c src/live/queue.h src/live/rank.h src/live/state.h src/live/stepping.c src/live/stepping.h \
	src/live/turns.c src/live/turns.h
