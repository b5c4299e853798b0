/* What libc's clocks read in a rank.
 *
 * The thread that calls MPI reads the rank's clock. Any other thread, and the process before MPI_Init and after
 * MPI_Finalize, has no part in the simulation. It gets a clock of its own that is never behind the rank's, and that
 * always advances, so that loops on it end. */
#ifndef RMASIM_RANK_RUNTIME_CLOCK_H
#define RMASIM_RANK_RUNTIME_CLOCK_H

#include "base/simtime.h"

#include <stdbool.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

typedef struct {
    bool opened_late;
    int64_t realtime_origin_ns, monotonic_origin_ns; /* if it was */
    simtime_t before_init;
} rank_clock_t;

/* For MPI_Init. A program that has loaded MPI late, as Python does, has seen real clocks; they go on from there. */
void clock_open(void);

bool clock_is_simulated(clockid_t clock);

/* `caller` is the return address of the program's call. */
int64_t clock_read_ns(clockid_t clock, void *caller);

/* A thread without a part in the simulation has slept for that long. */
void clock_pass_own_time(simtime_t duration);

#endif
