/* Gives plain stores their simulated time.
 *
 * A neighbourhood is the ranks that can store to the same window memory: one rank, or those of a host that have shared
 * windows. A slice is what a rank does from being let go until it stops or is held. Its stores are in memory at once,
 * but they count as made at its simulated end. So while a slice is open, another rank may see a store early. That rank
 * then waits for the slice's end before its next command.
 *
 * Under --compute none a slice takes no time, unless the rank takes a shortcut. Under --compute measured, computing.h
 * keeps the slices short where it matters. */
#ifndef RMASIM_LIVE_NEIGHBOURHOOD_H
#define RMASIM_LIVE_NEIGHBOURHOOD_H

#include "live/loop.h"
#include "live/watch.h"

struct neighbourhood {
    GPtrArray *members;
    GPtrArray *behind; /* the ranks that are behind and look at its memory. No member runs unawaited while there are */
    GPtrArray *early;  /* the ranks that wait for its slices */
    int loopers, open_slices;
    bool is_shared;
    bool is_awaited; /* some loop has waited for its memory */
    bool needs_review, has_copy, has_watched_copy;
    watched_t watched;
    shared_t shared;
};

void neighbourhoods_init(live_t *live);
void neighbourhoods_clear(live_t *live);

/* After the rank's windows or mappings have changed. */
void neighbourhood_review(rank_t *rank);

/* Whether others may see the rank's stores before its next call, and whether it must not run beside them. */
bool neighbourhood_is_exposed(const rank_t *rank);
bool neighbourhood_takes_turns(const rank_t *rank);

/* Whether its shared windows are so small that they hold flags and locks. */
bool neighbourhood_has_flags(const rank_t *rank);

void neighbourhood_note_waiter(neighbourhood_t *place);

/* Adding fails if a member cannot be held. */
bool neighbourhood_add_behind(neighbourhood_t *place, rank_t *rank);
bool neighbourhood_remove_behind(neighbourhood_t *place, rank_t *rank);

/* Around the rank's running. The second takes what its first command says of its loop. */
void neighbourhood_before_run(rank_t *rank);
void neighbourhood_after_run(rank_t *rank, sequel_t sequel, bool has_leased_polls);

/* Likewise for catching up. Returns whether the rank has stored. */
void neighbourhood_before_catch_up(rank_t *rank);
bool neighbourhood_after_catch_up(rank_t *rank, bool stays_in_loop);

void neighbourhood_end_slice(rank_t *rank);

/* Gives the poll in which the rank waits for the stores that it has seen early, if there are any. */
bool neighbourhood_wait_for_stores(rank_t *rank, command_t *command_p);

/* As in source_memory_t. */
void neighbourhood_before_fetch(source_t *source, const target_bytes_t *bytes);
void neighbourhood_before_update(source_t *source, const target_bytes_t *bytes);
void neighbourhood_after_update(source_t *source, const target_bytes_t *bytes);

/* Before the news has any effect. It `is_own` unless it is a neighbour's store. */
void neighbourhood_tell(rank_t *rank, news_t news, bool is_own);

void neighbourhoods_add_caveat(live_t *live);

#endif
