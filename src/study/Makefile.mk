librmasim_a_SOURCES += src/study/sweep.c src/study/sweep.h src/study/sweep_child.c src/study/sweep_child.h \
	src/study/sweep_inputs.c src/study/sweep_inputs.h src/study/sweep_interrupt.c src/study/sweep_interrupt.h \
	src/study/sweep_local.c src/study/sweep_page.c src/study/sweep_plan.c src/study/sweep_plan.h \
	src/study/sweep_results.c src/study/sweep_results.h src/study/sweep_run.h src/study/sweep_slurm.c \
	src/study/sweep_text.c
page_assets += src/study/sweep.js.inc

system_tests += tests/system/sweep.sh tests/system/sweep_page.sh tests/system/sweep_resume.sh
EXTRA_DIST += tests/sweeps tests/system/browser.sh tests/system/sweep_page.js \
	tests/system/sweep_lib.sh tests/system/sweep_slurm.sh

# Needs root, and the packages slurm-wlm and iproute2.
check-slurm: all
	$(MAKE) check TESTS=tests/system/sweep_slurm.sh check_PROGRAMS=
.PHONY: check-slurm
