librmasim_a_SOURCES += src/calibrate/calibration.c src/calibrate/calibration.h src/calibrate/calibration_text.c \
	src/calibrate/osu.c src/calibrate/osu.h src/calibrate/osu_model.c src/calibrate/osu_model.h

system_tests += tests/system/calibrate.sh tests/system/profiles.sh
