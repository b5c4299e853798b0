/* What libc's clocks read in a rank.
 *
 * The thread that calls MPI reads the rank's clock. Any other thread, and the process before MPI_Init and after
 * MPI_Finalize, has no part in the simulation. It gets a clock of its own that is never behind the rank's, and that
 * always advances, so that loops on it end. While there is no rank, no thread's clock is behind another's.
 *
 * A time is in nanoseconds since the clocks' origins, and so is the same for all of libc's clocks. */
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
    _Atomic simtime_t without_rank; /* the latest of the threads' own times, before MPI_Init and after MPI_Finalize */
    /* Of libc/deadline.c. */
    void *_Atomic last_reader;
    _Atomic int64_t last_reading;
    _Atomic int64_t slept, woke; /* the sum of all waits that have timed out, and when the last did */
} rank_clock_t;

/* For MPI_Init. A program that has loaded MPI late, as Python does, has seen real clocks; they go on from there. */
void clock_open(void);

/* The CPU clock of the process or of the thread, in ns, as it would read without the engine's looks at the rank. */
int64_t clock_read_cpu(clockid_t clock);

bool clock_is_simulated(clockid_t clock);

/* What that clock reads at time 0. */
int64_t clock_origin_ns(clockid_t clock);

/* This thread's time. It costs a poll. `caller` is the return address of the program's call. */
int64_t clock_read(void *caller);

/* The same, but free where computation is not measured. It may then lack calls that the rank has run ahead through. */
int64_t clock_peek(void *caller);

/* For a wait that times out then, and with 0 after it. */
void clock_announce_limit(int64_t time);

/* Lets the rank sleep. Returns false, having done nothing, in a thread that has a clock of its own. */
bool clock_sleep_rank(int64_t length, void *caller);

/* Puts this thread's clock at or past that time, at once. For the rank that is a sleep. */
void clock_advance_to(int64_t time, void *caller);

#endif
