/* What a measured burst of computation counts as: its own time, the least of several passes, or a kept one, and then
 * times its factor. course.h says how a burst is found again. */
#ifndef RMASIM_LIVE_BURSTS_H
#define RMASIM_LIVE_BURSTS_H

#include "live/rank.h"

void bursts_init(live_t *live, const measuring_t *measuring);
void bursts_clear(live_t *live);

/* Before each turn, if computation is measured: tells the rank of the hypervisor's ticks, and chooses its cores. */
void bursts_begin_turn(rank_t *rank);

/* The rank is given these bytes, or this completion. */
void bursts_note_data(rank_t *rank, uint64_t address, const void *bytes, int64_t count);
void bursts_note_completion(rank_t *rank, const completion_t *completion);

/* The rank has computed for that much longer, in a burst that goes on. Returns how much to charge for it now. */
simtime_t bursts_advance(rank_t *rank, simtime_t measured);

/* For each of the rank's own commands, whose `compute` is the rest of its burst. Changes that, and sets the doubts. */
void bursts_end(rank_t *rank, order_t *order);

/* Fills in the source's account of the computation, and adds its caveats. */
void bursts_finish(live_t *live);

#endif
