/* Who addresses whom, by one-sided operations and two-sided sends. Each rank's totals are always exact. When there are
 * too many pairs, those with the fewest transfers are forgotten, and the figures of a pair become lower bounds. */
#ifndef RMASIM_REPORT_PEERS_H
#define RMASIM_REPORT_PEERS_H

#include "base/pairs.h"

#include <glib.h>
#include <stdbool.h>

typedef enum { PEERS_TARGETS, PEERS_ORIGINS, PEERS_WAYS } peers_way_t;

typedef struct {
    pair_t pair;
    uint64_t count;
    double bytes;
} transfers_t;

/* Of one rank, one way. */
typedef struct {
    uint64_t count;
    double bytes;
    guint peer_count;
    transfers_t **peers; /* by falling bytes; set by peers_finish */
} peer_list_t;

typedef struct peers peers_t;

peers_t *peers_new(int ranks, guint most_pairs);
void peers_free(peers_t *peers);

void peers_note(peers_t *peers, int origin, int target, int64_t bytes);

/* Returns whether no pair has been forgotten. Nothing can be noted afterwards. */
bool peers_finish(peers_t *peers);

const peer_list_t *peers_of(const peers_t *peers, int rank, peers_way_t way);

static inline int peers_end(const transfers_t *transfers, peers_way_t way)
{
    return way == PEERS_TARGETS ? transfers->pair.destination : transfers->pair.source;
}

#endif
