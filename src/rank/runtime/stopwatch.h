/* Measures the rank's CPU time between MPI calls, under --compute measured. */
#ifndef RMASIM_RANK_RUNTIME_STOPWATCH_H
#define RMASIM_RANK_RUNTIME_STOPWATCH_H

#include "base/simtime.h"

#include <pthread.h>
#include <time.h>

/* The machine's own clock, in ns, where the program sees simulated time. */
int64_t stopwatch_read(clockid_t clock);

typedef struct {
    int64_t monotonic, process_cpu, thread_cpu; /* the last is 0 in a process with one thread */
    pthread_t thread;
} stopwatch_mark_t;

stopwatch_mark_t stopwatch_mark(void);

/* The computation between two marks, in ns. That of several threads is spread over the rank's cores. */
int64_t stopwatch_between(stopwatch_mark_t first, stopwatch_mark_t second);

/* Before the first start. */
void stopwatch_calibrate(void);

/* `unqueued` is the computation that the engine has yet to be told of. */
void stopwatch_start(simtime_t unqueued);

/* Returns the computation since the start, which a call from `caller` ends. */
simtime_t stopwatch_stop(const void *caller);

/* The process has slept since the last stop. */
void stopwatch_note_stop(void);

#endif
