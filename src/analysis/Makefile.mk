librmasim_a_SOURCES += src/analysis/uncertainty.c src/analysis/uncertainty.h
librmasim_a_SOURCES += src/analysis/critical_path.c src/analysis/critical_path.h src/analysis/sensitivity.c \
	src/analysis/sensitivity.h src/analysis/workloads.c src/analysis/workloads.h
