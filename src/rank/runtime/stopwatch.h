/* Measures the rank's CPU time between MPI calls, under --compute measured. */
#ifndef RMASIM_RANK_RUNTIME_STOPWATCH_H
#define RMASIM_RANK_RUNTIME_STOPWATCH_H

#include "base/simtime.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* The machine's own clock, in ns, where the program sees simulated time. */
int64_t stopwatch_read(clockid_t clock);

typedef struct {
    int64_t monotonic, process_cpu, thread_cpu; /* the last is 0 in a process with one thread */
    pthread_t thread;
} stopwatch_mark_t;

enum { REMEMBERED_CALLS = 31 };

typedef struct {
    const void *caller;
    int64_t gap;
} last_gap_t;

typedef struct {
    stopwatch_mark_t anchor;
    bool anchor_holds;
    bool corrects; /* for cold caches and ticks */
    int64_t started, stopped, overhead_ns, tick_at_start;
    int64_t touch_ns, cold_ns; /* the usual time of touching a cold page; what is yet to be left out */
    int64_t recent_ns;         /* the longest short gap, which fades with each later gap */
    last_gap_t last_gaps[REMEMBERED_CALLS];
} stopwatch_t;

stopwatch_mark_t stopwatch_mark(void);

/* The computation between two marks, in ns. That of several threads is spread over the rank's cores. */
int64_t stopwatch_between(stopwatch_mark_t first, stopwatch_mark_t second);

/* Before the first start. */
void stopwatch_calibrate(void);

/* `unqueued` is the computation that the engine has yet to be told of. */
void stopwatch_start(simtime_t unqueued);

/* What the process's CPU clock read then. */
int64_t stopwatch_cpu_at_start(void);

/* Returns the computation since the start, which a call from `caller` ends. */
simtime_t stopwatch_stop(const void *caller);

/* The process has slept since the last stop. */
void stopwatch_note_stop(void);

#endif
