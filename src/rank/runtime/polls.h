/* Calls that find nothing, and clock reads: see runtime_poll and runtime_seconds. */
#ifndef RMASIM_RANK_RUNTIME_POLLS_H
#define RMASIM_RANK_RUNTIME_POLLS_H

#include "base/simtime.h"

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
