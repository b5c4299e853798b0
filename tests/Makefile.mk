# Unit tests are Check programs, which this file and the folders of src/ add to unit_tests. System tests are the
# scripts in tests/system, which run whole programs. Both speak TAP.
include tests/system/Makefile.mk
include tests/fuzz/Makefile.mk

unit_tests += tests/unit/engine tests/unit/rma tests/unit/schedules tests/unit/trace
scripted_sources = tests/unit/scripted.c tests/unit/scripted.h
tests_unit_engine_SOURCES = tests/unit/engine.c $(scripted_sources)
tests_unit_engine_LDADD = $(UNIT_LIBS)
tests_unit_rma_SOURCES = tests/unit/rma.c $(scripted_sources)
tests_unit_rma_LDADD = $(UNIT_LIBS)
tests_unit_schedules_LDADD = $(UNIT_LIBS)
tests_unit_trace_SOURCES = tests/unit/trace.c $(scripted_sources)
tests_unit_trace_LDADD = $(UNIT_LIBS)

TESTS = $(system_tests)
if HAVE_CHECK
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif
# For a unit test's _LDADD.
UNIT_LIBS = $(LDADD) $(CHECK_LIBS)

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
# LeakSanitizer now and then crashes on its own guess of where SimGrid's thread-local variables lie.
AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_srcdir)' BUILD_DIR='$(abs_builddir)' MPICC='$(MPICC)' \
	SANITIZERS='$(SANITIZERS)' \
	ASAN_OPTIONS=allocator_may_return_null=1:verify_asan_link_order=0:intercept_tls_get_addr=0:quarantine_size_mb=32 \
	LSAN_OPTIONS='suppressions="$(abs_srcdir)/tests/foreign-leaks.supp":print_suppressions=0';

EXTRA_DIST += $(system_tests) tests/system/lib.sh tests/unit/files.h tests/unit/unit.h tests/programs \
	tests/foreign-leaks.supp

EXTRA_DIST += tests/applications
until_failure = $(AWK) '{ print } /^not ok/ { failed = 1 } /^. finished/ { finished = 1 } END { exit failed || !finished }'
check-applications: all
	$(srcdir)/tools/install-packages nwchem-mpich libcoarrays-mpich-dev libarmci-mpi-dev \
	    libhdf5-mpich-dev hdf5-tools nwchem-openmpi libcoarrays-openmpi-dev libhdf5-openmpi-dev python3-mpi4py \
	    python3-numpy libglobalarrays-dev
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/applications/call_paths.sh | $(until_failure)
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/applications/applications.sh | $(until_failure)

# It needs two cores, and a quiet machine helps.
check-conformance: all
	$(srcdir)/tools/install-packages openmpi-bin libopenmpi-dev
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/applications/conformance.sh | $(until_failure)
.PHONY: check-applications check-conformance

clean-local:
	rm -rf tests/built tests/conda
