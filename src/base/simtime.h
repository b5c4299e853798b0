/* Simulated time. Whole picoseconds add up exactly and in any order, and reach 106 days. */
#ifndef RMASIM_BASE_SIMTIME_H
#define RMASIM_BASE_SIMTIME_H

#include <stdint.h>

typedef int64_t simtime_t;

#define SIMTIME_NS INT64_C(1000)
#define SIMTIME_US INT64_C(1000000)
#define SIMTIME_SECOND INT64_C(1000000000000)
#define SIMTIME_NEVER INT64_MAX
/* A run that reaches this fails. Longer durations are cut off here, so that a time plus a few cannot overflow. */
#define SIMTIME_LIMIT (SIMTIME_SECOND * 86400 * 20)

static inline simtime_t simtime_from_seconds(double seconds)
{
    double picoseconds = seconds * (double)SIMTIME_SECOND + 0.5;
    return picoseconds < (double)SIMTIME_LIMIT ? (simtime_t)picoseconds : SIMTIME_LIMIT;
}

/* A time that was cut off at the limit stays there. */
static inline simtime_t simtime_scaled(simtime_t time, double factor)
{
    double scaled = (double)time * factor;
    return time < SIMTIME_LIMIT && scaled < (double)SIMTIME_LIMIT ? (simtime_t)scaled : SIMTIME_LIMIT;
}

static inline double simtime_to_seconds(simtime_t time)
{
    return (double)time / (double)SIMTIME_SECOND;
}

#endif
