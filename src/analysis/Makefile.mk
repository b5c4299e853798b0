librmasim_a_SOURCES += src/analysis/uncertainty.c src/analysis/uncertainty.h
