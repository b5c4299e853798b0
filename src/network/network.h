/* Carries transfers between endpoints, under the packet or the flow model.
 *
 * An endpoint is a rank, and uses the NIC of its host. Transfers in one stream from one endpoint to another arrive in
 * the order in which they were sent. Endpoints on one host, and an endpoint with itself, use the path inside the host
 * and no NIC. */
#ifndef RMASIM_NETWORK_NETWORK_H
#define RMASIM_NETWORK_NETWORK_H

#include "base/events.h"
#include "base/pairs.h"
#include "network/changes.h"
#include "profile/profile.h"

typedef struct network network_t;
typedef struct transfer transfer_t;

typedef struct {
    net_model_t model;
    net_routing_t routing;
    changes_request_t changes;
    int64_t packet_bytes;
    int64_t window_bytes;  /* the least that a pair of endpoints may have in flight */
    simtime_t message_gap; /* between two transfers that one NIC starts: the inverse of its message rate */
    /* Added to that gap after a transfer of more than `inline_bytes`, for the share of endpoints that is not cached. */
    simtime_t miss_time;
    int64_t inline_bytes, cached_endpoints;
    simtime_t atomic_gap; /* between two atomic operations that one NIC serves */
    /* Inside a host that has no loopback link. */
    simtime_t local_latency;
    double local_bandwidth;
    /* NULL, or what the distance between two endpoints' cores adds to that latency. */
    simtime_t (*local_distance)(void *context, int source, int destination);
    void *context;
    /* NULL, or fetches into the cache what on_arrival will read. */
    void (*prepare_arrival)(const transfer_t *transfer);
    /* NULL, or offered a transfer that has nothing ahead but a long wait for its arrival. It returns that, or a
     * stand-in: a copy that the sender keeps in less memory, and may give other `contents` and another on_arrival. */
    transfer_t *(*shrink)(transfer_t *transfer);
    int first_background; /* endpoints from this one on belong to a background job; 0 if there is none */
    bool always_connects; /* no transfer goes alone: the plain way, for tests of that shortcut */
} network_config_t;

typedef enum {
    STREAM_REQUESTS,
    STREAM_REPLIES,       /* what a NIC sends by itself */
    STREAM_SHARED_MEMORY, /* inside a host without a loopback link: it has only latency, as the CPUs move the bytes */
    STREAM_COUNT
} stream_t;

enum { INLINE_HOPS = 6 };

/* The sender owns it, and keeps it until on_arrival. No callback runs inside network_send. */
struct transfer {
    pair_t ends;   /* the two endpoints; `next` is the network's own */
    int64_t bytes; /* on the wire, headers included; may be 0 */
    stream_t stream;

    /* The network's own. Only one that goes alone has all of these: see fabric.h. */
    uint8_t hop, hops;
    bool is_background;
    struct connection *connection;
    network_t *network; /* the sender may set it beforehand */
    union {
        simtime_t tail;
        int64_t last_packet_bytes;
    };
    union {
        struct link *links[INLINE_HOPS];
        char contents[INLINE_HOPS * sizeof(void *)]; /* of a stand-in: the sender's own */
    };

    /* NULL, or called when the last byte has left the source, and before on_arrival. */
    void (*on_sent)(transfer_t *transfer);
    void (*on_arrival)(transfer_t *transfer);
    /* For on_arrival: how much longer it took than on an idle network. Until then: when it would arrive on one. */
    simtime_t queued;
};

/* `host_of` gives each endpoint's index in topology_hosts. Several networks may use one topology in turn. */
network_t *network_new(topology_t *topology, const network_config_t *config, events_t *events, const int *host_of,
                       int endpoints, GError **error);
void network_free(network_t *network);

void network_send(network_t *network, transfer_t *transfer);

/* Fetches into the cache what network_send will read. */
void network_prepare_send(const network_t *network, const transfer_t *transfer);

/* Flops a second of one core of the host, with the changes. */
double network_host_speed(const network_t *network, int host);

/* What the platform and the changes give of the host's inside. */
hardware_t network_host_hardware(const network_t *network, int host);

/* Whether the platform has a link for messages inside the host. */
bool network_has_loopback(const network_t *network, int host);

/* Queues `count` operations at the atomics unit of the endpoint's NIC, and returns when the last is done. */
simtime_t network_reserve_atomics(network_t *network, int endpoint, int64_t count);

/* For events that have chains. The first must come before any transfer. The second gives the chain of the `count`
 * atomics that were just reserved. */
void network_hold_chains(network_t *network);
chain_t network_chain_atomics(network_t *network, int endpoint, int64_t count);

/* Whether a transfer of the background job, or else of the foreground one, is under way. It looks at them all. */
bool network_is_carrying(const network_t *network, bool of_background);

/* Fires events until none is left or they are stopped. Fails if a transfer has no route. */
bool network_run(network_t *network, GError **error);

/* One way of a link. */
typedef struct {
    const char *name;                /* for people, such as "leaf 3 to spine 7"; it lasts as long as the network */
    int number;                      /* the same in every call */
    int tier;                        /* 1 for the hosts' own links; 0 if unknown */
    double bandwidth;                /* bytes a second: the nominal one, scaled */
    double latency;                  /* seconds; likewise */
    int64_t bytes, background_bytes; /* the jobs shared the link if both are above 0 */
    simtime_t busy, background_busy; /* what those bytes take; on a FATPIPE it may exceed the time of the run */
} link_usage_t;

/* The links that have carried bytes so far, by rising number, for g_free. */
link_usage_t *network_link_usage(network_t *network, int *count_p);

/* Whether two links of one tier differ in bandwidth or latency. It may look at them all. */
bool network_has_odd_links(const network_t *network);

/* What a link is like, with the changes. */
link_facts_t network_link_facts(const network_t *network, uint32_t number);

/* The NICs of one host, together. Transfers inside the host do not count. */
typedef struct {
    int64_t messages, bytes_sent, bytes_received, atomics;
    simtime_t busy, atomics_busy; /* what the messages take at its message rate, and the atomics at theirs */
    simtime_t queued;             /* the sum of `queued` over the transfers that it sent */
} nic_usage_t;

/* `host` is an index in topology_hosts. A background job has hosts of its own. */
nic_usage_t network_nic_usage(const network_t *network, int host);

#endif
