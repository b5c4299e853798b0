librmasim_a_SOURCES += src/host/bandwidth.c src/host/host.c src/host/host.h src/host/lines.c src/host/state.h

system_tests += tests/system/host.sh
system_tests += tests/system/libraries.sh
