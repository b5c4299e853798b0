/* What the network and its two models share.
 *
 * A peer is the queue of transfers from one endpoint to another, with their route. It exists while it has one under
 * way. The network hands a model a peer whose first transfer may start. The model calls peer_next once that transfer
 * has been put on its way, and later has transfer_arrive called for it. */
#ifndef RMASIM_NETWORK_FABRIC_H
#define RMASIM_NETWORK_FABRIC_H

#include "base/pool.h"
#include "network/network.h"

typedef struct peer peer_t;

/* Where the packet model takes peers in turn: one for each link by which routes leave their hosts. */
typedef struct {
    peer_t *first, *last;
    simtime_t free_at;
} port_t;

typedef struct {
    double byte_time; /* picoseconds; of a link that varies, at its fastest */
    simtime_t latency;
    simtime_t free_at;
    int64_t coming;          /* under adaptive routing: the bytes that have chosen it, and are not there yet */
    int64_t bytes[2];        /* of the foreground job, and of the background one */
    changed_link_t *varying; /* NULL if it is constant */
    bool is_fatpipe, is_limiter;
    bool ends_in_bulk; /* its last packet is a large one, which small ones may cut into */
    simtime_t bulk_reached, bulk_start, cut_free_at;
    int flows;
    port_t port;
    struct simgrid_link *in_solver; /* NULL until a flow needs it */
} link_t;

enum { INLINE_HOPS = 6 };

struct peer {
    /* An arrival reads only these, which share a cache line. */
    int32_t source, destination;
    peer_t *next_in_bucket, **place_in_bucket;
    network_t *network;
    int32_t under_way; /* transfers that have not arrived */
    int32_t hops;
    int64_t window_left; /* bytes; the packet model's */
    bool is_stalled;     /* by that window */
    bool reorders;       /* its packets may overtake each other */
    bool is_local, is_background;
    bool varies; /* one of its links does */

    transfer_t *first, *last; /* those that are not yet wholly on their way */
    link_t **links;
    simtime_t latency;  /* of the whole route */
    simtime_t distance; /* the part of it that belongs to no link */
    double byte_time;   /* of the narrowest link */
    /* Nobody contends for a FATPIPE, so the peer itself says when it is free. The flow model keeps the latest
     * arrival here. */
    simtime_t pipe_free_at;

    /* The packet model's. */
    bool has_sent_bulk;
    int16_t turns_to_skip;
    int32_t pipe_hop; /* the narrowest FATPIPE, or -1 */
    link_t *outlet;   /* whose port it queues at, or NULL */
    peer_t *next_at_port;
    int64_t offset;                 /* in the first transfer; the flow model keeps here what it has counted */
    struct packet *oldest, *newest; /* if it reorders: those in flight, in the order in which they left */

    link_t *inline_links[INLINE_HOPS];
};

/* The NICs of one host, which take its messages in turn. */
typedef struct {
    simtime_t next_message;
    simtime_t message_gap;
    int count;      /* 0 if no endpoint is on the host */
    int first_unit; /* in the network's atomics_free_at */
    nic_usage_t usage;
} nics_t;

typedef struct flow_model flow_model_t;

struct network {
    network_config_t config;
    topology_t *topology;
    events_t *events;
    int *host_of;
    changes_t *changes;
    nics_t *nics;               /* by host */
    int *unit_of;               /* by endpoint: the atomics unit that serves it */
    simtime_t *atomics_free_at; /* by unit */
    GPtrArray *links;           /* by number; NULL if unused */
    GPtrArray *owned;           /* for g_free */
    GStringChunk *names;
    bool adapts;
    bool is_uneven; /* links of one tier may differ, so even an idle route may not be the quickest */
    uint64_t random;
    peer_t **buckets;
    size_t bucket_count, peer_count;
    pool_t peer_pool, link_pool, packet_pool;
    flow_model_t *flow; /* NULL under the packet model */
    GError *error;
};

/* Times stop at the limit, so that no queue is long enough to overflow one. */
static inline simtime_t time_after(simtime_t time, simtime_t duration)
{
    return G_LIKELY(time + duration < SIMTIME_LIMIT) ? time + duration : MAX(time, SIMTIME_LIMIT);
}

static inline simtime_t time_of(double picoseconds)
{
    return G_LIKELY(picoseconds < (double)SIMTIME_LIMIT) ? (simtime_t)(picoseconds + 0.5) : SIMTIME_LIMIT;
}

/* links.c */
link_t *link_new(network_t *network, uint32_t number);
/* For a link that varies: its latency at that time, and its bandwidth, which holds until *until_p. */
simtime_t link_latency_at(const link_t *link, simtime_t time);
double link_bandwidth_at(const link_t *link, simtime_t time, simtime_t *until_p);
/* When such a link has sent bytes that it begins on at `start`. */
simtime_t link_sent_at(const link_t *link, simtime_t start, int64_t bytes);

static inline link_t *link_find(network_t *network, uint32_t number)
{
    link_t *link = number < network->links->len ? network->links->pdata[number] : NULL;
    return G_LIKELY(link) ? link : link_new(network, number);
}

/* peers.c. peer_find makes the peer if need be, and is NULL if it has no route. */
peer_t *peer_find(network_t *network, int source, int destination, GError **error);
void peer_drop(peer_t *peer);
void peers_clear(network_t *network);

/* network.c. peer_next takes the first transfer off the queue. It is true if another may start at once; otherwise the
 * model hears of the peer again when one may. */
bool peer_next(peer_t *peer);
void transfer_leave(void *transfer);
void transfer_arrive(void *transfer);

/* packet.c */
void packet_init(network_t *network);
void packet_prepare(peer_t *peer);
void packet_start(peer_t *peer);

/* flow.c */
flow_model_t *flow_new(network_t *network, GError **error);
void flow_free(flow_model_t *model);
void flow_start(peer_t *peer);
/* Brings the links' counts of bytes up to now. */
void flow_count_bytes(flow_model_t *model);

#endif
