/* ThreadSanitizer's library defines much of libc without versions, so a program that was linked with it asks for none.
 * For these functions the loader would then take libc's oldest, which works differently. */
#include "rank/sanitizer/thread.h"

/* None has over six arguments, and all are integers or pointers. */
#define NEWEST(name, version) \
    REPLACEMENT long newest_##name(long a, long b, long c, long d, long e, long f) __asm__(#name); \
    long newest_##name(long a, long b, long c, long d, long e, long f) \
    { \
        static __typeof__(newest_##name) *hidden; \
        if (!hidden) \
            hidden = (__typeof__(hidden))find_hidden(#name, version); \
        return hidden(a, b, c, d, e, f); \
    }

NEWEST(pthread_cond_init, "GLIBC_2.3.2")
NEWEST(pthread_cond_signal, "GLIBC_2.3.2")
NEWEST(pthread_cond_broadcast, "GLIBC_2.3.2")
NEWEST(pthread_cond_destroy, "GLIBC_2.3.2")
NEWEST(pthread_kill, "GLIBC_2.34")
NEWEST(realpath, "GLIBC_2.3")
NEWEST(fmemopen, "GLIBC_2.22")
NEWEST(glob, "GLIBC_2.27")
NEWEST(glob64, "GLIBC_2.27")
NEWEST(regexec, "GLIBC_2.3.4")
NEWEST(posix_spawn, "GLIBC_2.15")
NEWEST(posix_spawnp, "GLIBC_2.15")
