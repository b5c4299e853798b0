librmasim_a_SOURCES += src/computation/factors.c src/computation/factors.h src/computation/heading.c \
	src/computation/heading.h src/computation/kept.c src/computation/kept.h src/computation/noise.c \
	src/computation/noise.h

system_tests += tests/system/factors.sh tests/system/passes.sh tests/system/uncertainty.sh
