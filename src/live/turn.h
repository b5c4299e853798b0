/* Gives a rank its turn, and waits for its end. */
#ifndef RMASIM_LIVE_TURN_H
#define RMASIM_LIVE_TURN_H

#include "live/rank.h"

/* Gives a stopped rank the reply, its mail and the allowance. Returns AWAITED_TIMEOUT once it runs. */
awaited_t turn_begin(rank_t *rank, const reply_t *reply, const allowance_t *allowance);

/* Lets a held rank run on. */
void turn_release(rank_t *rank);

/* As the carrier's `await`. A rank that is held is let go first. */
awaited_t turn_await(rank_t *rank, long timeout_ns);

#endif
