/* This machine's own clocks, as opposed to simulated time. */
#ifndef RMASIM_BASE_REAL_CLOCK_H
#define RMASIM_BASE_REAL_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t real_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline double real_clock_seconds(clockid_t clock)
{
    return (double)real_clock_ns(clock) * 1e-9;
}

#endif
