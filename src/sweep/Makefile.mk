librmasim_a_SOURCES += src/sweep/child.c src/sweep/child.h src/sweep/inputs.c src/sweep/inputs.h \
	src/sweep/interrupt.c src/sweep/interrupt.h src/sweep/local.c src/sweep/page.c src/sweep/plan.c src/sweep/plan.h \
	src/sweep/results.c src/sweep/results.h src/sweep/run.h src/sweep/slurm.c src/sweep/sweep.c src/sweep/sweep.h \
	src/sweep/sharing.c src/sweep/sharing.h src/sweep/text.c src/sweep/document.c src/sweep/outputs.c src/sweep/outputs.h
page_assets += src/sweep/sweep.js.inc

system_tests += tests/system/sweep.sh tests/system/sweep_page.sh tests/system/sweep_resume.sh \
	tests/system/sweep_outputs.sh
EXTRA_DIST += tests/sweeps tests/system/browser.sh tests/system/sweep_page.js \
	tests/system/sweep_lib.sh tests/system/sweep_slurm.sh

# Needs root, and the packages slurm-wlm and iproute2.
check-slurm: all
	$(MAKE) check TESTS=tests/system/sweep_slurm.sh check_PROGRAMS=
.PHONY: check-slurm
librmasim_a_SOURCES += src/sweep/tolerance.c src/sweep/tolerance.h
