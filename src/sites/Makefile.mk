librmasim_a_SOURCES += src/sites/ownership.c src/sites/ownership.h src/sites/sites.c src/sites/sites.h \
	src/sites/symbols.h
if HAVE_DW
librmasim_a_SOURCES += src/sites/symbols.c
else
librmasim_a_SOURCES += src/sites/symbols_absent.c
endif

system_tests += tests/system/call_paths.sh
EXTRA_DIST += tests/system/call_paths_lib.sh
