rank_sources = src/rank/runtime/clock.c src/rank/runtime/clock.h src/rank/runtime/fingerprint.c \
	src/rank/runtime/fingerprint.h src/rank/runtime/fold.c src/rank/runtime/fold.h src/rank/runtime/heap.c \
	src/rank/runtime/heap.h src/rank/runtime/polls.c src/rank/runtime/polls.h src/rank/runtime/process.c \
	src/rank/runtime/process.h src/rank/runtime/queue.c src/rank/runtime/queue.h src/rank/runtime/repeats.c \
	src/rank/runtime/repeats.h src/rank/runtime/replacement.h src/rank/runtime/runtime.c src/rank/runtime/runtime.h \
	src/rank/runtime/samples.c src/rank/runtime/sites.c src/rank/runtime/sites.h src/rank/runtime/state.h \
	src/rank/runtime/stopwatch.c src/rank/runtime/stopwatch.h src/rank/runtime/warmth.c src/rank/runtime/warmth.h
rank_sources += src/rank/runtime/loading.c src/rank/runtime/loading.h src/rank/runtime/modules.c src/rank/runtime/modules.h
rank_sources += src/rank/libc/clocks.c src/rank/libc/deadline.c src/rank/libc/deadline.h src/rank/libc/output.c \
	src/rank/libc/timers.c src/rank/libc/waits.c
system_tests += tests/system/deadlines.sh
rank_sources += src/rank/runtime/siblings.c src/rank/runtime/siblings.h src/rank/runtime/threads.c \
	src/rank/runtime/threads.h
rank_sources += src/rank/runtime/descriptors.c src/rank/runtime/descriptors.h
rank_sources += src/rank/runtime/carrier.h src/rank/runtime/fiber.c src/rank/runtime/fiber.h
rank_sources += src/rank/runtime/thread_table.h src/rank/runtime/thread_time.c src/rank/runtime/thread_watch.c
rank_sources += src/rank/runtime/notes.c src/rank/runtime/notes.h
