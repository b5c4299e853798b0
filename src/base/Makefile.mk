librmasim_a_SOURCES += src/base/error.h src/base/events.h src/base/pool.h src/base/simtime.h src/base/units.h
