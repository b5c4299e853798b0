librmasim_a_SOURCES += src/platform/import/dump.c src/platform/import/dump.h src/platform/import/hwloc.c \
	src/platform/import/import.c src/platform/import/import.h src/platform/import/infiniband.c \
	src/platform/import/slurm.c src/platform/import/survey.c src/platform/import/survey.h src/platform/import/xml.c

unit_tests += tests/unit/import tests/unit/subnet
EXTRA_DIST += tests/unit/imported.h
tests_unit_import_LDADD = $(UNIT_LIBS)
tests_unit_subnet_LDADD = $(UNIT_LIBS)
system_tests += tests/system/import.sh
