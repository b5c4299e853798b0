librmasim_a_SOURCES += src/carrier/arena.c src/carrier/arena.h src/carrier/carrier.h src/carrier/limits.c \
	src/carrier/limits.h src/carrier/process/affinity.c src/carrier/process/affinity.h src/carrier/process/forecast.c \
	src/carrier/process/forecast.h src/carrier/process/launch.c src/carrier/process/launch.h \
	src/carrier/process/operand.c src/carrier/process/operand.h src/carrier/process/process.c \
	src/carrier/process/process.h src/carrier/process/program.c src/carrier/process/program.h \
	src/carrier/process/stepping.c src/carrier/process/stepping.h src/carrier/process/turns.c \
	src/carrier/process/turns.h
