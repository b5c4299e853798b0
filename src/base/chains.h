/* Why each event happens when it does.
 *
 * A chain is a sequence of activities without gaps, from the start of the run to some moment. Each event carries the
 * chain of the event that scheduled it, extended by what takes the time between the two. Where something waits for a
 * resource, it goes on with the chain of the previous user. So an event's chain is its critical path.
 *
 * Chains share their beginnings, and so form a tree of nodes. From time to time the nodes that no pending event leads
 * to are dropped, and equal activities that lie close together in a chain are merged. That keeps each activity's total,
 * and bounds the memory. */
#ifndef RMASIM_BASE_CHAINS_H
#define RMASIM_BASE_CHAINS_H

#include "base/simtime.h"

#include <glib.h>
#include <stdbool.h>

/* The index of a chain's last node. */
typedef uint32_t chain_t;
enum { EMPTY_CHAIN = 0 };

typedef enum {
    ACTIVITY_COMPUTING,
    ACTIVITY_SLEEPING,
    ACTIVITY_SOFTWARE,
    ACTIVITY_SERVING,
    ACTIVITY_MEMORY,  /* stalled by other ranks of the host */
    ACTIVITY_LOCKING, /* from a lock's release until the next holder has noticed it */
    ACTIVITY_POLLING,
    ACTIVITY_STORAGE,
    ACTIVITY_PASSING,     /* through a NIC, or between two cores */
    ACTIVITY_NIC_BACKLOG, /* at a NIC's rate of messages or atomics */
    /* These are on a link. */
    ACTIVITY_LATENCY,
    ACTIVITY_SENDING,
    ACTIVITY_LINK_BACKLOG, /* sending, or waiting to, while the link has a queue */
    ACTIVITY_COUNT
} activity_t;

static inline bool activity_is_on_link(activity_t activity)
{
    return activity >= ACTIVITY_LATENCY;
}

/* It has no padding. One without a site takes that of the node before it. */
typedef struct {
    int32_t endpoint;
    uint32_t link, site;
    uint16_t call;
    uint8_t activity;
    bool has_site;
} label_t;

guint label_hash(const void *label);
gboolean label_equal(const void *one, const void *other);

/* What happened from the end of its parent to its own. */
typedef struct {
    simtime_t end;
    chain_t parent;
    label_t label;
} chain_node_t;

typedef struct chains chains_t;

/* A holder calls chains_visit for each place in which it keeps a chain. */
typedef void (*chain_holder_t)(chains_t *chains, void *context);

struct chains {
    chain_node_t *nodes;
    uint32_t count, capacity;
    uint32_t limit; /* the count from which it is time to compact */
    bool is_bounded;
    simtime_t since; /* nothing before that is of interest */
    struct chains_upkeep *upkeep;
};

/* `ranks` tells how many nodes are worth keeping. */
chains_t *chains_new(int ranks);
void chains_free(chains_t *chains);

/* New chains are then never compacted, but are given up once they have that many nodes. */
void chains_bound(chains_t *chains, uint32_t count);

void chains_grow(chains_t *chains);

static inline chain_t chains_extend(chains_t *chains, chain_t chain, simtime_t end, label_t label)
{
    if (G_UNLIKELY(chains->count == chains->capacity))
        chains_grow(chains);
    chains->nodes[chains->count] = (chain_node_t){end, chain, label};
    return chains->count++;
}

/* One chain is kept for each key. chains_kept gives `otherwise` if there is none. */
void chains_keep(chains_t *chains, const void *key, chain_t chain);
chain_t chains_kept(const chains_t *chains, const void *key, chain_t otherwise);
void chains_forget(chains_t *chains, const void *key);

/* The holder must last for as long as chains are compacted. */
void chains_add_holder(chains_t *chains, chain_holder_t holder, void *context);
void chains_visit(chains_t *chains, chain_t *place);

/* Renumbers the chains that are kept or held, and ends all others. */
void chains_compact(chains_t *chains, simtime_t now);

/* Calls `visit` for each activity of the chain between two times, in order. Their lengths add up to `to` - `from`. */
typedef void (*chain_reader_t)(void *context, const label_t *label, simtime_t start, simtime_t end);
void chains_read(chains_t *chains, chain_t chain, simtime_t from, simtime_t to, chain_reader_t visit, void *context);

#endif
