librmasim_a_SOURCES += src/cli/cli.c src/cli/cli.h src/cli/options.c src/cli/options.h src/cli/simulation.c \
	src/cli/simulation.h src/cli/profile.c
librmasim_a_SOURCES += src/cli/run.c
librmasim_a_SOURCES += src/cli/platform.c src/cli/platform.h src/cli/platform_check.c src/cli/platform_new.c
librmasim_a_SOURCES += src/cli/sweep.c

bin_PROGRAMS += bin/rmasim
bin_rmasim_SOURCES = src/cli/main.c
librmasim_a_SOURCES += src/cli/record.c src/cli/replay.c
