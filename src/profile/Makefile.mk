librmasim_a_SOURCES += src/profile/file.c src/profile/keys.def src/profile/profile.c src/profile/profile.h \
	src/profile/protocols.h src/profile/algorithms.def src/profile/rules.c src/profile/rules.h
