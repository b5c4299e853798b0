librmasim_a_SOURCES += src/base/deadline.c src/base/deadline.h src/base/error.h src/base/events.c \
	src/base/events.h src/base/exhaustion.c src/base/exhaustion.h src/base/installation.c src/base/installation.h \
	src/base/lines.c src/base/lines.h src/base/output.c src/base/output.h src/base/pages.c src/base/pages.h \
	src/base/pairs.c src/base/pairs.h src/base/pool.c src/base/pool.h src/base/prefetch.h src/base/random.h \
	src/base/real_clock.h src/base/shipped.c src/base/shipped.h src/base/simtime.h src/base/units.c \
	src/base/units.h src/base/words.c src/base/words.h
librmasim_a_SOURCES += src/base/arrays.h src/base/call_path.c src/base/call_path.h
librmasim_a_SOURCES += src/base/chains.c src/base/chains.h
