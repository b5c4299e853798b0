/* What the network and its models share.
 *
 * A connection is the queue of transfers in one stream from one endpoint to another, with their route. It exists while
 * it has one under way. The network hands its model a connection whose first transfer may start. The model calls
 * connection_next once that transfer has been put on its way, and later has transfer_arrive called for it.
 *
 * Most transfers are one packet, and all that their stream has under way. A model may let such a transfer go alone,
 * with no connection: it carries its own route. If another then follows it, or it must wait its turn, a connection
 * adopts it. The times are the same either way.
 *
 * A model is a model_ops_t and a row of NETWORK_MODELS in profile/protocols.h. It keeps its state in structs of its own
 * around each network_t, link_t and connection_t, which the network allocates for it. */
#ifndef RMASIM_NETWORK_FABRIC_H
#define RMASIM_NETWORK_FABRIC_H

#include "base/pool.h"
#include "network/network.h"

typedef struct connection connection_t;

typedef struct link {
    double byte_time; /* picoseconds; of a link that varies, at its fastest */
    simtime_t latency;
    int64_t bytes[2];        /* of the foreground job, and of the background one */
    changed_link_t *varying; /* NULL if it is constant */
    uint32_t number;
    chain_t last_user;
} link_t;

struct connection {
    /* An arrival reads only these, which come first so as to share a cache line. */
    pair_t ends;
    network_t *network;
    int32_t under_way; /* transfers that have not arrived */
    int32_t hops;
    uint8_t stream;
    bool is_local, is_background;
    bool varies; /* one of its links does */

    transfer_t *first, *last; /* those that are not yet wholly on their way */
    link_t **links;
    simtime_t latency;          /* of the whole route */
    simtime_t distance;         /* the part of it that belongs to no link */
    double byte_time;           /* of the narrowest link */
    simtime_t unshared_free_at; /* if it has no links: when its last transfer has been sent */
    link_t *inline_links[INLINE_HOPS];
};

/* The NICs of one host, which take its messages in turn. */
typedef struct {
    simtime_t next_message;
    simtime_t message_gap, miss_time;
    int count;      /* 0 if no endpoint is on the host */
    int first_unit; /* in the network's atomics_free_at */
    chain_t last_user;
    const link_t *outlet; /* NULL, or by which a transfer has lately left: a hint for the next */
    nic_usage_t usage;
} nics_t;

typedef struct {
    /* The sizes of the model's own structs, which begin with the shared ones. */
    size_t network_bytes, link_bytes, connection_bytes;
    bool can_adapt; /* to the traffic, under net.routing=adaptive */

    /* `open` gets its own part zeroed. `close` follows even if it fails. */
    bool (*open)(network_t *network, GError **error);
    void (*close)(network_t *network);
    /* These two set up the model's part, after the shared one. A model never sees a connection without links. */
    void (*init_link)(network_t *network, link_t *link, const link_facts_t *facts);
    void (*init_connection)(connection_t *connection);
    void (*start)(connection_t *connection);

    /* NULL if no transfer goes alone. Else it sends one that may, and is false for the others. */
    bool (*send_alone)(network_t *network, transfer_t *transfer);
    /* For a new connection, of a transfer that is on its way alone. */
    void (*adopt)(connection_t *connection, const transfer_t *transfer);

    /* NULL, or brings the links' counts of bytes up to now. */
    void (*update_counts)(network_t *network);
    /* NULL, or how many of the bytes that a link has counted are still in its queue. */
    double (*queued_bytes)(const link_t *link, simtime_t now);
} model_ops_t;

#define DECLARE_MODEL(constant, word, table) extern const model_ops_t table;
NETWORK_MODELS(DECLARE_MODEL)
#undef DECLARE_MODEL

struct network {
    network_config_t config;
    model_ops_t model;
    topology_t *topology;
    events_t *events;
    int *host_of;
    int *terminal_of; /* by endpoint: where its routes begin and end; it is `host_of` if no host has two ports */
    changes_t *changes;
    nics_t *nics;               /* by host */
    bool *has_loopback;         /* likewise */
    int *unit_of;               /* by endpoint: the atomics unit that serves it */
    simtime_t *atomics_free_at; /* by unit */
    chain_t *atomics_users;     /* the last of each */
    GPtrArray *links;           /* by number; NULL if unused */
    GPtrArray *owned;           /* for g_free */
    GStringChunk *names;
    pairs_t connections[STREAM_COUNT], alone[STREAM_COUNT];
    pool_t connection_pool, link_pool;
    bool is_uneven; /* links of one tier may differ */
    GError *error;
};

/* Times stop at the limit, so that no queue is long enough to overflow one. That is so rare that a branch is quicker
 * than the conditional moves that G_LIKELY would leave. */
static inline simtime_t time_after(simtime_t time, simtime_t duration)
{
    if (__builtin_expect_with_probability(time + duration < SIMTIME_LIMIT, true, 1))
        return time + duration;
    return MAX(time, SIMTIME_LIMIT);
}

static inline simtime_t time_of(double picoseconds)
{
    return G_LIKELY(picoseconds < (double)SIMTIME_LIMIT) ? (simtime_t)(picoseconds + 0.5) : SIMTIME_LIMIT;
}

static inline bool network_is_background(const network_t *network, int endpoint)
{
    return network->config.first_background && endpoint >= network->config.first_background;
}

/* Books the next start of the host's NICs for a transfer, and returns its time. */
static inline simtime_t network_book_nic(network_t *network, int host, int64_t bytes)
{
    nics_t *nics = &network->nics[host];
    simtime_t time = MAX(network->events->now, nics->next_message), gap = nics->message_gap;
    if (G_UNLIKELY(nics->miss_time) && bytes > network->config.inline_bytes) {
        nics->usage.busy = time_after(nics->usage.busy, nics->miss_time);
        gap += nics->miss_time;
    }
    nics->next_message = time_after(time, gap);
    return time;
}

/* Settles the `queued` of a transfer between hosts that arrives now, and counts it at their NICs. */
static inline void network_count_arrival(network_t *network, transfer_t *transfer)
{
    nic_usage_t *sender = &network->nics[network->host_of[transfer->ends.source]].usage;
    transfer->queued = MAX(network->events->now - transfer->queued, 0);
    sender->messages++;
    sender->bytes_sent += transfer->bytes;
    sender->queued = time_after(sender->queued, transfer->queued);
    network->nics[network->host_of[transfer->ends.destination]].usage.bytes_received += transfer->bytes;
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

/* connections.c. connection_new is for the transfer's endpoints and stream, and is NULL if they have no route. */
connection_t *connection_new(network_t *network, const transfer_t *transfer, GError **error);
connection_t *connection_adopt(transfer_t *alone);
void connection_drop(connection_t *connection);
void connections_clear(network_t *network);

/* network.c. connection_next takes the first transfer off the queue. It is true if another may start at once; otherwise
 * the model hears of the connection again when one may. */
bool connection_next(connection_t *connection);
void transfer_sent(void *transfer);
void transfer_arrive(void *transfer);
void transfer_prepare_arrival(void *transfer);

#endif
