librmasim_a_SOURCES += src/live/accesses.c src/live/accesses.h src/live/behind.c src/live/behind.h \
	src/live/bursts.c src/live/bursts.h src/live/computing.c src/live/computing.h src/live/course.c \
	src/live/course.h src/live/foresight.c src/live/foresight.h src/live/live.c src/live/live.h src/live/loop.c \
	src/live/loop.h src/live/memory.c src/live/memory.h src/live/neighbourhood.c src/live/neighbourhood.h \
	src/live/next.c src/live/next.h src/live/orders.c src/live/orders.h src/live/queue.c src/live/queue.h \
	src/live/rank.h src/live/shortcuts.c src/live/shortcuts.h src/live/starvation.c src/live/starvation.h \
	src/live/turn.c src/live/turn.h src/live/watch.c src/live/watch.h

system_tests += tests/system/order.sh tests/system/random_order.sh tests/system/spin_locks.sh tests/system/stores.sh
system_tests += tests/system/hand_over.sh tests/system/progress.sh
