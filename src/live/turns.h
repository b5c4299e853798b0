/* The engine's side of resuming a rank, waiting for it, and noticing its death. */
#ifndef RMASIM_LIVE_TURNS_H
#define RMASIM_LIVE_TURNS_H

#include "base/error.h"
#include "live/rank.h"

/* Watches the deaths of these ranks' processes, which must have started. */
void turns_watch(rank_t *ranks, int count);

/* Kills those that are left, and waits for them. */
void turns_end(void);

/* Says that the rank's next turn is likely to come at about that simulated time. */
void turns_expect(rank_t *rank, simtime_t time);

/* Lets a stopped rank run, or start. */
void turns_resume(rank_t *rank);

typedef enum {
    AWAITED_STOP,     /* it has stopped */
    AWAITED_EXIT,     /* it has exited with status 0 */
    AWAITED_TIMEOUT,  /* it runs on */
    AWAITED_FAILURE,  /* some rank has died: see turns_first_failure */
    AWAITED_DEADLINE, /* the wall time is up */
} awaited_t;

/* Waits for at most `timeout_ns`, or without limit if that is 0. */
awaited_t turns_await(rank_t *rank, long timeout_ns);

/* Whether no code runs that could store to the rank's memory: neither its own, nor a thread's, nor a neighbour's. */
bool turns_memory_rests(const rank_t *rank);

/* Waits for its process to end. Returns false if the wall time is up first. */
bool turns_await_exit(rank_t *rank);

/* The first rank that was seen to end with a signal or a status other than 0, or NULL. It looks for new ones. */
rank_t *turns_first_failure(void);

#endif
