/* What the program's own loads and stores cost, where it passes flags through a window.
 *
 *   a store   is seen if it changes a small shared window. It takes the cache line from all who have it
 *   a load    is inferred. A rank moves on when it stores, has received a message, or follows its polls with another
 *             call. It has then fetched the lines that neighbours wrote in its own part. If it has polled, and none of
 *             those is recent, it was waiting for the latest store to another part
 *
 * Memory changes at once, though a store takes time. So a rank's poll lasts until the stores that it may wait for are
 * done. It makes up for the rest when it has left its loop, before its next call, and its own stores count from then
 * on. So a chain of hand-overs takes its true time. */
#ifndef RMASIM_LIVE_ACCESSES_H
#define RMASIM_LIVE_ACCESSES_H

#include "live/rank.h"
#include "rma/window.h"

void accesses_clear(rank_t *rank);

/* The rank has changed that cache line of the part since its last call. */
void accesses_note_store(rank_t *rank, const part_t *part, int64_t line);

/* An operation has written those bytes. */
void accesses_note_update(live_t *live, const target_bytes_t *bytes);

/* Whether a write is so recent that it may be what ends the rank's loop. */
bool accesses_may_end_loop(const rank_t *rank);

/* How much longer the stores take that the rank's loop may be waiting for. */
simtime_t accesses_under_way(const rank_t *rank);

/* Before the rank is resumed. Gives the polls that last that long, if there are any. */
bool accesses_prolong_poll(rank_t *rank, command_t *poll_p);

/* For each command that the rank gives, again and again until it returns false. Gives what must go before it: the polls
 * that the rank's loop would still have made, and then its loads and stores, as computation that counts in any mode. */
bool accesses_delay(rank_t *rank, const command_t *command, command_t *delay_p);

#endif
