/* Measures the rank's CPU time between MPI calls, under --compute measured. */
#ifndef RMASIM_MPI_LINK_STOPWATCH_H
#define RMASIM_MPI_LINK_STOPWATCH_H

#include "base/simtime.h"

#include <time.h>

/* The machine's own clock, in ns, where the program sees simulated time. */
int64_t stopwatch_read(clockid_t clock);

/* Before the first start. */
void stopwatch_calibrate(void);

/* `unqueued` is the computation that the engine has yet to be told of. */
void stopwatch_start(simtime_t unqueued);

/* Returns the computation since the start. That of several threads is spread over the rank's cores. */
simtime_t stopwatch_stop(void);

/* The process has slept since the last stop. */
void stopwatch_note_stop(void);

#endif
