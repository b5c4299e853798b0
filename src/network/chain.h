/* What transfers add to the chains of events, which base/chains.h explains. */
#ifndef RMASIM_NETWORK_CHAIN_H
#define RMASIM_NETWORK_CHAIN_H

#include "network/fabric.h"

static inline chain_t chain_on_link(const network_t *network, chain_t chain, simtime_t end, int source,
                                    const link_t *link, activity_t activity)
{
    return events_extend(network->events, chain, end, (label_t){source, link->number, .activity = activity});
}

/* A packet's way over one link. */
typedef struct {
    int source;
    link_t *link;
    simtime_t was_free_at; /* the link, before this packet */
    simtime_t start, end;
} crossing_t;

/* The rest are only for events that have chains. This one returns the packet's chain up to its start on the link. */
chain_t chain_cross(const network_t *network, const crossing_t *crossing);

/* Extends a chain to `end`, by the time that a packet's bytes take on the narrowest of these links. */
chain_t chain_send(const network_t *network, chain_t chain, simtime_t end, int source, link_t *const *links, int hops);

/* For a transfer that has booked its host's NICs for `start`. Returns its chain up to then. */
chain_t chain_book_nic(const network_t *network, int source, simtime_t start);

#endif
