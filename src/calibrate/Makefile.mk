librmasim_a_SOURCES += src/calibrate/bench.c src/calibrate/bench.h src/calibrate/calibration.c \
	src/calibrate/calibration.h src/calibrate/calibration_text.c src/calibrate/imb.c src/calibrate/imb_preamble.c src/calibrate/osu.c \
	src/calibrate/reader.c src/calibrate/reader.h src/calibrate/screening.c src/calibrate/script.c \
	src/calibrate/script.h src/calibrate/tables.c src/calibrate/tables.h src/calibrate/unknowns.c \
	src/calibrate/unknowns.h src/calibrate/factor_fit.c src/calibrate/factor_fit.h
librmasim_a_SOURCES += src/calibrate/labels.c src/calibrate/labels.h

system_tests += tests/system/calibrate_doubts.sh
system_tests += tests/system/calibrate.sh tests/system/calibrate_hosts.sh tests/system/profiles.sh
