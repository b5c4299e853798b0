/* Calls that find nothing, and reads of the clock. command/polls.h has their costs, and command/channel.h the lease
 * under which the rank makes them without stopping. */
#ifndef RMASIM_RANK_RUNTIME_POLLS_H
#define RMASIM_RANK_RUNTIME_POLLS_H

#include "command/channel.h"
#include "command/polls.h"

typedef struct {
    poll_row_t row;
    uint64_t rows;      /* that have ended */
    simtime_t leased;   /* how much of the lease has been used */
    simtime_t fraction; /* of a poll, which the loop's own computation has run up */
    _Atomic simtime_t last_time;
    const void *callers[MAX_TURN_LENGTH]; /* of the latest polls */
    uint64_t calls;
} polls_t;

/* Reads the simulated clock, from inside a call. */
simtime_t polls_read_clock(void);

/* The latest time that the rank knows of. Any thread may ask. */
simtime_t polls_last_time(void);

/* Queues the polls that the rank has made under its lease. The row goes on. */
void polls_queue_leased(void);

/* For any command that is no poll. */
void polls_end_row(void);

#endif
