# `make fuzz` builds the libFuzzer targets with clang in fuzz/, and runs each in turn. What they find is left there.
#   make fuzz FUZZ_TARGETS='units lines' FUZZ_SECONDS=60
FUZZ_TARGETS = units lines profile hostfile platform import queue trace osu sweep computation report
FUZZ_SECONDS = 600
FUZZ_CC = clang
FUZZ_CXX = clang++
FUZZ_FLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined

EXTRA_PROGRAMS = tests/fuzz/units tests/fuzz/lines tests/fuzz/profile tests/fuzz/hostfile tests/fuzz/platform \
	tests/fuzz/queue tests/fuzz/trace tests/fuzz/osu tests/fuzz/sweep tests/fuzz/computation
EXTRA_PROGRAMS += tests/fuzz/import tests/fuzz/report
EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds

fuzz_sources = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
tests_fuzz_units_SOURCES = tests/fuzz/units.c $(fuzz_sources)
tests_fuzz_lines_SOURCES = tests/fuzz/lines.c $(fuzz_sources)
tests_fuzz_profile_SOURCES = tests/fuzz/profile.c $(fuzz_sources)
tests_fuzz_hostfile_SOURCES = tests/fuzz/hostfile.c $(fuzz_sources)
tests_fuzz_platform_SOURCES = tests/fuzz/platform.c $(fuzz_sources)
tests_fuzz_import_SOURCES = tests/fuzz/import.c $(fuzz_sources)
tests_fuzz_queue_SOURCES = tests/fuzz/queue.c tests/fuzz/job.c tests/fuzz/job.h $(fuzz_sources)
tests_fuzz_trace_SOURCES = tests/fuzz/trace.c tests/fuzz/job.c tests/fuzz/job.h $(fuzz_sources)
tests_fuzz_osu_SOURCES = tests/fuzz/osu.c $(fuzz_sources)
tests_fuzz_sweep_SOURCES = tests/fuzz/sweep.c $(fuzz_sources)
tests_fuzz_report_SOURCES = tests/fuzz/report.c $(fuzz_sources)
tests_fuzz_computation_SOURCES = tests/fuzz/computation.c $(fuzz_sources)

fuzz/Makefile:
	$(MKDIR_P) fuzz
	cd fuzz && "$(abs_srcdir)/configure" --quiet CC='$(FUZZ_CC)' CXX='$(FUZZ_CXX)' CFLAGS='$(FUZZ_FLAGS)' \
		CXXFLAGS='$(FUZZ_FLAGS)'

fuzz-programs: fuzz/Makefile
	$(MAKE) -C fuzz $(BUILT_SOURCES)
	$(MAKE) -C fuzz LDFLAGS='-fsanitize=fuzzer -fsanitize-link-c++-runtime -Wl,--wrap=gzopen' \
		$$(printf 'tests/fuzz/%s ' $(FUZZ_TARGETS))

fuzz: fuzz-programs
	"$(srcdir)/tests/fuzz/run" fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

distclean-local:
	rm -rf fuzz

.PHONY: fuzz fuzz-programs
