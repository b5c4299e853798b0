librmasim_a_SOURCES += src/cli/calibrate.c src/cli/cli.c src/cli/cli.h src/cli/options.c src/cli/options.h \
	src/cli/platform.c src/cli/platform.h src/cli/platform_check.c src/cli/platform_new.c src/cli/profile.c \
	src/cli/record.c src/cli/replay.c src/cli/run.c src/cli/simulation.c src/cli/simulation.h src/cli/sweep.c \
	src/cli/backstage.c src/cli/backstage.h src/cli/factors.c src/cli/passes.c src/cli/passes.h \
	src/cli/carriers.c src/cli/carriers.h
librmasim_a_SOURCES += src/cli/repeats.c src/cli/repeats.h
librmasim_a_SOURCES += src/cli/blueprint.c src/cli/blueprint.h src/cli/platform_import.c
librmasim_a_SOURCES += src/cli/reruns.c src/cli/reruns.h src/cli/tolerance.c
librmasim_a_SOURCES += src/cli/report.c

librmasim_a_SOURCES += src/cli/code_options.h
bin_PROGRAMS += bin/rmasim
bin_rmasim_SOURCES = src/cli/main.c

# `rmasim run` again, for the fiber carrier to load into the program's process.
ranklib_PROGRAMS += lib/rmasim/engine.so
lib_rmasim_engine_so_SOURCES =
lib_rmasim_engine_so_LDFLAGS = -shared -Wl,-u,rmasim_engine_main -Wl,--as-needed
system_tests += tests/system/refusals.sh
