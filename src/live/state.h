/* A live source, for its own files. */
#ifndef RMASIM_LIVE_STATE_H
#define RMASIM_LIVE_STATE_H

#include "base/sites.h"
#include "live/arena.h"
#include "live/live.h"
#include "live/rank.h"

struct live {
    source_t source;
    int rank_count;
    bool measures;
    const char *program;
    rank_t *ranks;
    arena_t *arena;
    roster_t *roster; /* not to be trusted once a rank has run */
    sites_t *sites;
    rank_t *culprit; /* whose process made the run fail */
};

/* The source's `next`. */
next_t live_next(source_t *source, int number, const reply_t *reply, order_t *order_p, GError **error);

/* Takes what a dead rank has left in its queue, to learn its last call. */
void live_drain(live_t *live, rank_t *rank);

#endif
