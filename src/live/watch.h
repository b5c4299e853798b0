/* Notices plain stores, by keeping a copy of a little window memory and comparing it later. */
#ifndef RMASIM_LIVE_WATCH_H
#define RMASIM_LIVE_WATCH_H

#include "live/rank.h"

/* The bytes of a neighbourhood that others are likely to fetch: its small parts of windows, and the surroundings of the
 * latest small fetches from larger ones. All 0 is empty. */
typedef struct {
    GArray *spots;
    guint recent, oldest; /* how many of them are for fetches; which of those goes next */
} watched_t;

/* Begins anew with the small parts of these ranks. */
void watched_review(watched_t *watched, const GPtrArray *ranks);
void watched_clear(watched_t *watched);

void watched_copy(watched_t *watched);
bool watched_has_changed(const watched_t *watched);

/* Watches those bytes from now on. If it `compares`, returns whether they differ from their copy. */
bool watched_fetch(watched_t *watched, spot_t spot, int64_t room_before, int64_t room_after, bool compares);

/* The engine has written there, so that is no store. */
void watched_update(watched_t *watched, spot_t spot);

/* The shared windows of a neighbourhood, as far as they are small enough to compare at each stop. All 0 is empty. */
typedef struct {
    GArray *pieces;
    GPtrArray *windows;
    int64_t bytes;
    bool is_partial; /* some window is too large */
    char *copy;
} shared_t;

void shared_review(shared_t *shared, const GPtrArray *ranks);
void shared_clear(shared_t *shared);
void shared_copy(shared_t *shared);
bool shared_has_changed(const shared_t *shared);

/* Gives each cache line that differs from its copy to accesses.h, as a store of that rank. */
void shared_report_stores(const shared_t *shared, rank_t *rank);

/* Whether the address lies in one of the rank's windows. */
bool watch_is_in_window(const rank_t *rank, uint64_t address);

/* Whether the rank has a shared window with others in it. */
bool watch_shares_memory(const rank_t *rank);

#endif
