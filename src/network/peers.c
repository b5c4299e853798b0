/* The table of peers, and the path of each. Peers come and go with every message, so they are chained in place. */
#include "network/fabric.h"

static peer_t **bucket_of(const network_t *network, int source, int destination)
{
    uint64_t hash = ((uint64_t)source << 32 | (uint32_t)destination) * UINT64_C(0x9e3779b97f4a7c15);
    return &network->buckets[hash >> (__builtin_clzll(network->bucket_count) + 1)];
}

const void *network_hint(const network_t *network, const transfer_t *transfer)
{
    return network->buckets ? bucket_of(network, transfer->source, transfer->destination) : NULL;
}

static void enter(network_t *network, peer_t *peer)
{
    peer_t **bucket = bucket_of(network, peer->source, peer->destination);
    peer->place_in_bucket = bucket;
    peer->next_in_bucket = *bucket;
    if (*bucket)
        (*bucket)->place_in_bucket = &peer->next_in_bucket;
    *bucket = peer;
}

static void grow(network_t *network)
{
    peer_t **old = network->buckets;
    size_t old_count = network->bucket_count;
    network->bucket_count = MAX(old_count * 4, 1024);
    size_t bytes = network->bucket_count * sizeof(peer_t *);
    network->buckets = memset(pages_allocate(bytes), 0, bytes);
    for (size_t i = 0; i < old_count; i++) {
        for (peer_t *peer = old[i], *next; peer; peer = next) {
            next = peer->next_in_bucket;
            enter(network, peer);
        }
    }
    free(old);
}

/* With the links as they are now. */
static void follow_varying_links(peer_t *peer)
{
    simtime_t now = peer->network->events->now;
    peer->latency = peer->distance;
    for (int hop = 0; hop < peer->hops; hop++) {
        const link_t *link = peer->links[hop];
        peer->latency = time_after(peer->latency, link_latency_at(link, now));
        if (link->varying)
            peer->byte_time =
                MAX(peer->byte_time, (double)SIMTIME_SECOND / link_bandwidth_at(link, now, &(simtime_t){0}));
    }
}

static void follow_route(network_t *network, peer_t *peer, const route_t *route)
{
    peer->hops = route->count;
    if (peer->hops > INLINE_HOPS)
        peer->links = g_new(link_t *, peer->hops);
    if (route->distance)
        peer->latency = peer->distance = simtime_from_seconds(changes_distance(network->changes, route));
    for (int hop = 0; hop < peer->hops; hop++) {
        link_t *link = link_find(network, route->links[hop]);
        peer->links[hop] = link;
        peer->latency = time_after(peer->latency, link->latency);
        peer->byte_time = MAX(peer->byte_time, link->byte_time);
        peer->varies |= link->varying != NULL;
    }
    if (G_UNLIKELY(peer->varies))
        follow_varying_links(peer);
}

static bool find_path(network_t *network, peer_t *peer, GError **error)
{
    int from = network->host_of[peer->source];
    int to = network->host_of[peer->destination];
    peer->is_local = from == to;
    peer->is_background = network->config.first_background && peer->source >= network->config.first_background;
    const platform_host_t *host = peer->is_local ? platform_host(topology_platform(network->topology), from) : NULL;
    if (!host || host->has_route_to_itself) {
        route_t route;
        if (!topology_route(network->topology, from, to, &route, error))
            return false;
        follow_route(network, peer, &route);
    } else if (host->zone->loopback_bandwidth > 0) {
        peer->latency = peer->distance = simtime_from_seconds(host->zone->loopback_latency);
        peer->byte_time = (double)SIMTIME_SECOND / host->zone->loopback_bandwidth;
    } else {
        peer->latency = peer->distance = network->config.local_latency;
        peer->byte_time = (double)SIMTIME_SECOND / network->config.local_bandwidth;
    }
    /* Ranks of one host that answer each other in no time would stop the clock. */
    if (peer->is_local && peer->latency == 0)
        peer->latency = peer->distance = SIMTIME_NS;
    return true;
}

peer_t *peer_find(network_t *network, int source, int destination, GError **error)
{
    if (G_UNLIKELY(network->peer_count >= network->bucket_count / 4))
        grow(network);
    for (peer_t *peer = *bucket_of(network, source, destination); peer; peer = peer->next_in_bucket)
        if (peer->source == source && peer->destination == destination)
            return peer;

    peer_t *peer = pool_take(&network->peer_pool);
    *peer = (peer_t){.source = source, .destination = destination, .network = network, .links = peer->inline_links};
    if (!find_path(network, peer, error)) {
        pool_give(&network->peer_pool, peer);
        return NULL;
    }
    if (!network->flow)
        packet_prepare(peer);
    enter(network, peer);
    network->peer_count++;
    return peer;
}

void peer_drop(peer_t *peer)
{
    network_t *network = peer->network;
    *peer->place_in_bucket = peer->next_in_bucket;
    if (peer->next_in_bucket)
        peer->next_in_bucket->place_in_bucket = peer->place_in_bucket;
    network->peer_count--;
    if (peer->hops > INLINE_HOPS)
        g_free(peer->links);
    pool_give(&network->peer_pool, peer);
}

bool network_is_carrying(const network_t *network, bool of_background)
{
    for (size_t i = 0; i < network->bucket_count; i++)
        for (const peer_t *peer = network->buckets[i]; peer; peer = peer->next_in_bucket)
            if (peer->is_background == of_background)
                return true;
    return false;
}

void peers_clear(network_t *network)
{
    for (size_t i = 0; i < network->bucket_count; i++)
        while (network->buckets[i])
            peer_drop(network->buckets[i]);
    free(network->buckets);
    pool_clear(&network->peer_pool);
    pool_clear(&network->link_pool);
}
