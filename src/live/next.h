/* Gets a rank's next command: from its queue, or by letting it run. */
#ifndef RMASIM_LIVE_NEXT_H
#define RMASIM_LIVE_NEXT_H

#include "live/rank.h"

/* The source's `next`. */
next_t live_next(source_t *source, int number, const reply_t *reply, order_t *order_p, GError **error);

/* Gives a stopped rank a turn. */
void live_resume(rank_t *rank);

/* Takes what a dead rank has left in its queue, to learn its last call. */
void live_drain(live_t *live, rank_t *rank);

#endif
