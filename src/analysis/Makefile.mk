librmasim_a_SOURCES += src/analysis/uncertainty.c src/analysis/uncertainty.h
librmasim_a_SOURCES += src/analysis/critical_path.c src/analysis/critical_path.h src/analysis/sensitivity.c \
	src/analysis/sensitivity.h src/analysis/workloads.c src/analysis/workloads.h

unit_tests += tests/unit/chains
tests_unit_chains_LDADD = $(UNIT_LIBS)
system_tests += tests/system/causes.sh tests/system/critical_path.sh
include src/analysis/races/Makefile.mk
