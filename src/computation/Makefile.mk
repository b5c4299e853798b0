librmasim_a_SOURCES += src/computation/crowding.c src/computation/crowding.h \
	src/computation/factors.c src/computation/factors.h src/computation/heading.c \
	src/computation/heading.h src/computation/kept.c src/computation/kept.h src/computation/noise.c \
	src/computation/noise.h src/computation/tick_search.c src/computation/tick_search.h

unit_tests += tests/unit/crowding tests/unit/ticks
tests_unit_crowding_LDADD = $(UNIT_LIBS)
tests_unit_ticks_LDADD = $(UNIT_LIBS)

system_tests += tests/system/factors.sh tests/system/passes.sh tests/system/uncertainty.sh
