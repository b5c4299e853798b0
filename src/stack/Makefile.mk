# Compiled into the rank's library and the recorder.
stack_sources = src/stack/cfi.c src/stack/cfi.h src/stack/known.c src/stack/known.h src/stack/python.c \
	src/stack/python.h src/stack/walk.c src/stack/walk.h

unit_tests += tests/unit/stack
tests_unit_stack_SOURCES = tests/unit/stack.c $(stack_sources)
tests_unit_stack_LDADD = $(UNIT_LIBS)
