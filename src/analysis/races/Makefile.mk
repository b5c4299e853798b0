librmasim_a_SOURCES += src/analysis/races/clock.c src/analysis/races/clock.h src/analysis/races/conflicts.c \
	src/analysis/races/epochs.c src/analysis/races/findings.c src/analysis/races/findings.h \
	src/analysis/races/history.c src/analysis/races/history.h src/analysis/races/messages.c \
	src/analysis/races/notes.c src/analysis/races/operations.c src/analysis/races/races.c src/analysis/races/races.h \
	src/analysis/races/runs.c src/analysis/races/runs.h src/analysis/races/state.h \
	src/analysis/races/suppressions.c src/analysis/races/suppressions.h src/analysis/races/windows.c \
	src/analysis/races/windows.h src/analysis/races/wording.c

system_tests += tests/system/races.sh tests/system/random_races.sh
EXTRA_DIST += tests/system/races_lib.sh
unit_tests += tests/unit/races
tests_unit_races_LDADD = $(UNIT_LIBS)
