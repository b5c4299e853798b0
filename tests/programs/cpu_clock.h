#ifndef RMASIM_TESTS_CPU_CLOCK_H
#define RMASIM_TESTS_CPU_CLOCK_H

#include <time.h>

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
