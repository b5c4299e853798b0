librmasim_a_SOURCES += src/cli/calibrate.c src/study/calibration.c src/study/calibration.h \
	src/study/calibration_text.c src/study/osu.c src/study/osu.h src/study/osu_model.c src/study/osu_model.h

system_tests += tests/system/calibrate.sh tests/system/profiles.sh
