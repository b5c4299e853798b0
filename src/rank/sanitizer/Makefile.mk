# It stands in for ThreadSanitizer's library, as the shims do for MPI's. Its memcpy must not become a call of itself.
ranklib_PROGRAMS += lib/rmasim/libtsan.so.2
lib_rmasim_libtsan_so_2_SOURCES = src/rank/sanitizer/accesses.c src/rank/sanitizer/accesses.h \
	src/rank/sanitizer/atomics.c src/rank/sanitizer/hooks.c src/rank/sanitizer/loops.c src/rank/sanitizer/loops.h \
	src/rank/sanitizer/openmp.c src/rank/sanitizer/pthreads.c src/rank/sanitizer/thread.c \
	src/rank/sanitizer/thread.h src/rank/sanitizer/versions.c \
	src/rank/sanitizer/x86.c src/rank/sanitizer/x86.h src/rank/runtime/modules.c
lib_rmasim_libtsan_so_2_CPPFLAGS = $(rank_cppflags) -U_FORTIFY_SOURCE
lib_rmasim_libtsan_so_2_CFLAGS = $(rank_cflags) -fno-builtin -fno-sanitize=all
lib_rmasim_libtsan_so_2_LDFLAGS = $(rank_ldflags) -Wl,-soname,libtsan.so.2
lib_rmasim_libtsan_so_2_LDADD =
lib_rmasim_libtsan_so_2_SHORTNAME = tsan
