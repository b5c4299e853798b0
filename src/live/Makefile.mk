librmasim_a_SOURCES += src/live/computing.c src/live/computing.h src/live/guesses.c src/live/guesses.h \
	src/live/live.c src/live/live.h src/live/memory.c src/live/memory.h src/live/next.c src/live/next.h \
	src/live/queue.c src/live/queue.h src/live/rank.h
