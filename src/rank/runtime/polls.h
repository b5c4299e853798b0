/* Calls that find nothing, and clock reads: see runtime_poll and runtime_seconds. */
#ifndef RMASIM_RANK_RUNTIME_POLLS_H
#define RMASIM_RANK_RUNTIME_POLLS_H

#include "command/polls.h"

typedef struct {
    int64_t calls;
    simtime_t work;
    bool reads_clock, tests; /* it has a clock read; it has a call that looks for news */
} burst_t;

typedef struct {
    int64_t calls;
    simtime_t work;
    poll_row_t seen;
    uint32_t sites[POLL_ROW_FUNCTIONS];
    burst_t burst;
    int64_t owed;         /* polls that news cut short */
    bool marked, guesses; /* see runtime_mark */
    simtime_t marked_work;

    /* What is not yet queued. It stands under the name of one of the functions. */
    simtime_t pending;
    int named;
} row_t;

typedef struct {
    row_t row;
    /* The simulated time since the last resume, as far as the rank can tell: it cannot after any other command. */
    struct {
        uint64_t resumes, blind_resumes;
        simtime_t time;
    } ahead;
    _Atomic simtime_t last_time;
    simtime_t standing; /* the time that so many replies in a row have had */
    int timeless_asks;
} polls_t;

/* Reads the simulated clock, from inside a call. */
simtime_t polls_read_clock(void);

/* The latest time that the rank knows of. Any thread may ask. */
simtime_t polls_last_time(void);

/* Queues the polls that the rank has made on its own. The row goes on. */
void polls_queue_pending(void);

/* After any command that the rank has stopped for. A loop of calls that take no time, such as empty epochs under the
 * ideal profile, may be waiting for another rank. So in a long row of those, each costs a poll. */
void polls_keep_time_moving(void);

/* For any command that is no poll. */
void polls_end_row(void);

#endif
