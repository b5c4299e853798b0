/* What a measured burst of computation counts as: its own time, the least of several passes, or a kept one, and then
 * times its factor.
 *
 * A burst must be found again in a run whose ranks have polled more or less often, or have drawn other tasks. So its
 * key is made of
 *
 *   the phase     how many collectives and fences the rank has called
 *   the context   the latest few bytes that it has received or fetched in this phase, such as a task's number
 *   the position  its latest call other than a poll, and how often it has made that call in this phase and context
 *   the count     of bursts since then, if it ends in a poll
 *
 * Ranks that go different ways meet again at the next phase. A burst that is not found counts as measured. */
#ifndef RMASIM_LIVE_BURSTS_H
#define RMASIM_LIVE_BURSTS_H

#include "live/rank.h"

void bursts_init(live_t *live, const measuring_t *measuring);
void bursts_clear(live_t *live);

/* The rank is given these bytes, which it can see once it is resumed. */
void bursts_note_result(rank_t *rank, const void *bytes, int64_t count);
void bursts_note_resume(rank_t *rank);

/* The rank has computed for that much longer, in a burst that goes on. Returns how much to charge for it now. */
simtime_t bursts_advance(rank_t *rank, simtime_t measured);

/* For each of the rank's own commands, whose `compute` is the rest of its burst. Changes that, and sets the doubts. */
void bursts_end(rank_t *rank, order_t *order);

/* Fills in the source's account of the computation, and adds its caveats. */
void bursts_finish(live_t *live);

#endif
