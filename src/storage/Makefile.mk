librmasim_a_SOURCES += src/storage/storage.c src/storage/storage.h

unit_tests += tests/unit/storage
tests_unit_storage_LDADD = $(UNIT_LIBS)
system_tests += tests/system/files.sh tests/system/storage.sh
