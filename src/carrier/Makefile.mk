librmasim_a_SOURCES += src/carrier/arena.c src/carrier/arena.h src/carrier/carrier.h src/carrier/limits.c \
	src/carrier/limits.h src/carrier/operand.c src/carrier/operand.h src/carrier/program.c src/carrier/program.h \
	src/carrier/spin.c src/carrier/spin.h
librmasim_a_SOURCES += src/carrier/process/affinity.c src/carrier/process/affinity.h \
	src/carrier/process/forecast.c src/carrier/process/forecast.h src/carrier/process/launch.c \
	src/carrier/process/launch.h src/carrier/process/process.c src/carrier/process/process.h \
	src/carrier/process/stepping.c src/carrier/process/stepping.h src/carrier/process/turns.c \
	src/carrier/process/turns.h
librmasim_a_SOURCES += src/carrier/fiber/binary.c src/carrier/fiber/binary.h src/carrier/fiber/context.c \
	src/carrier/fiber/context.h src/carrier/fiber/fiber.c src/carrier/fiber/fiber.h src/carrier/fiber/imports.c \
	src/carrier/fiber/imports.h src/carrier/fiber/inspection.c src/carrier/fiber/inspection.h \
	src/carrier/fiber/probe.c src/carrier/fiber/probe.h src/carrier/fiber/signals.c src/carrier/fiber/signals.h \
	src/carrier/fiber/stacks.c src/carrier/fiber/stacks.h src/carrier/fiber/state.h src/carrier/fiber/turns.c \
	src/carrier/fiber/turns.h src/carrier/fiber/variables.c src/carrier/fiber/variables.h

system_tests += tests/system/carriers.sh
