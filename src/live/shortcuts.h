/* Which shortcuts a rank may take, and what follows when one of them misses. Under --exact there are none.
 *
 *   running ahead    through calls that start something           misses if it hides when a store was made
 *   a lease          for polls before the engine's next event     cannot miss
 *   falling behind   in a loop that only news is likely to end    misses if the loop ends by itself: the rank is late
 *   a guessed lease  in a loop that ends by itself                misses if news comes that it would have seen
 *
 * A miss leaves a legal execution, in which one rank was a little early or late. The shortcut is not taken again at
 * that call site, and the result gets a caveat. Only a timed loop that has become very costly goes on guessing. */
#ifndef RMASIM_LIVE_SHORTCUTS_H
#define RMASIM_LIVE_SHORTCUTS_H

#include "live/rank.h"

void shortcuts_init(live_t *live);
void shortcuts_clear(live_t *live);

/* For the turn that the rank is about to begin. */
allowance_t shortcuts_allow(rank_t *rank);

/* For how long the rank may fall behind in the poll that it has just entered, before it must show that it is still in
 * its loop; or 0. */
simtime_t shortcuts_may_park(rank_t *rank);
/* Likewise for a loop of other commands, between two of them. */
simtime_t shortcuts_may_repeat(rank_t *rank);
/* The same times for a rank that is behind already. */
simtime_t shortcuts_horizon(const rank_t *rank);

/* Learns from a waiting loop that is ending. */
void shortcuts_note_end(rank_t *rank);
void shortcuts_note_timed_end(rank_t *rank);

typedef enum { MISSED_BEHIND, MISSED_GUESS, MISSED_STORE } miss_kind_t;
void shortcuts_miss(rank_t *rank, miss_kind_t kind);

void shortcuts_add_caveat(live_t *live);

#endif
