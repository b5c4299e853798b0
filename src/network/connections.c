/* The hash table of connections, and the path of each. They come and go with every message, so they are chained in
 * place. */
#include "network/fabric.h"

static connection_t **bucket_of(const network_t *network, int source, int destination)
{
    uint64_t hash = ((uint64_t)source << 32 | (uint32_t)destination) * UINT64_C(0x9e3779b97f4a7c15);
    return &network->buckets[hash >> (__builtin_clzll(network->bucket_count) + 1)];
}

const void *network_hint(const network_t *network, const transfer_t *transfer)
{
    return network->buckets ? bucket_of(network, transfer->source, transfer->destination) : NULL;
}

static void enter(network_t *network, connection_t *connection)
{
    connection_t **bucket = bucket_of(network, connection->source, connection->destination);
    connection->place_in_bucket = bucket;
    connection->next_in_bucket = *bucket;
    if (*bucket)
        (*bucket)->place_in_bucket = &connection->next_in_bucket;
    *bucket = connection;
}

static void grow(network_t *network)
{
    connection_t **old = network->buckets;
    size_t old_count = network->bucket_count;
    network->bucket_count = MAX(old_count * 4, 1024);
    size_t bytes = network->bucket_count * sizeof(connection_t *);
    network->buckets = memset(pages_allocate(bytes), 0, bytes);
    for (size_t i = 0; i < old_count; i++) {
        for (connection_t *connection = old[i], *next; connection; connection = next) {
            next = connection->next_in_bucket;
            enter(network, connection);
        }
    }
    free(old);
}

/* With the links as they are now. */
static void follow_varying_links(connection_t *connection)
{
    simtime_t now = connection->network->events->now;
    connection->latency = connection->distance;
    for (int hop = 0; hop < connection->hops; hop++) {
        const link_t *link = connection->links[hop];
        connection->latency = time_after(connection->latency, link_latency_at(link, now));
        if (link->varying)
            connection->byte_time =
                MAX(connection->byte_time, (double)SIMTIME_SECOND / link_bandwidth_at(link, now, &(simtime_t){0}));
    }
}

static void follow_route(network_t *network, connection_t *connection, const route_t *route)
{
    connection->hops = route->count;
    if (connection->hops > INLINE_HOPS)
        connection->links = g_new(link_t *, connection->hops);
    if (route->distance)
        connection->latency = connection->distance = simtime_from_seconds(changes_distance(network->changes, route));
    for (int hop = 0; hop < connection->hops; hop++) {
        link_t *link = link_find(network, route->links[hop]);
        connection->links[hop] = link;
        connection->latency = time_after(connection->latency, link->latency);
        connection->byte_time = MAX(connection->byte_time, link->byte_time);
        connection->varies |= link->varying != NULL;
    }
    if (G_UNLIKELY(connection->varies))
        follow_varying_links(connection);
}

static void use_memory(const network_config_t *config, connection_t *connection)
{
    connection->latency = config->local_latency;
    if (config->local_distance)
        connection->latency += config->local_distance(config->context, connection->source, connection->destination);
    connection->distance = connection->latency;
    if (connection->stream != STREAM_SHARED_MEMORY)
        connection->byte_time = (double)SIMTIME_SECOND / config->local_bandwidth;
}

static bool find_path(network_t *network, connection_t *connection, GError **error)
{
    int from = network->host_of[connection->source];
    int to = network->host_of[connection->destination];
    connection->is_local = from == to;
    connection->is_background =
        network->config.first_background && connection->source >= network->config.first_background;
    const platform_host_t *host =
        connection->is_local ? platform_host(topology_platform(network->topology), from) : NULL;
    if (!host || host->has_route_to_itself) {
        route_t route;
        if (!topology_route(network->topology, from, to, &route, error))
            return false;
        follow_route(network, connection, &route);
    } else if (host->zone->loopback_bandwidth > 0) {
        connection->latency = connection->distance = simtime_from_seconds(host->zone->loopback_latency);
        connection->byte_time = (double)SIMTIME_SECOND / host->zone->loopback_bandwidth;
    } else {
        use_memory(&network->config, connection);
    }
    /* Ranks of one host that answer each other in no time would stop the clock. */
    if (connection->is_local && connection->latency == 0)
        connection->latency = connection->distance = SIMTIME_NS;
    return true;
}

static void give_back(network_t *network, connection_t *connection)
{
    pool_give(&network->connection_pool, (char *)connection - network->model.connection_offset);
}

connection_t *connection_find(network_t *network, const transfer_t *transfer, GError **error)
{
    int source = transfer->source, destination = transfer->destination;
    if (G_UNLIKELY(network->connection_count >= network->bucket_count / 4))
        grow(network);
    for (connection_t *connection = *bucket_of(network, source, destination); connection;
         connection = connection->next_in_bucket)
        if (connection->source == source && connection->destination == destination &&
            connection->stream == transfer->stream)
            return connection;

    connection_t *connection =
        (connection_t *)((char *)pool_take(&network->connection_pool) + network->model.connection_offset);
    *connection = (connection_t){.source = source,
                                 .destination = destination,
                                 .stream = transfer->stream,
                                 .network = network,
                                 .links = connection->inline_links};
    if (!find_path(network, connection, error)) {
        give_back(network, connection);
        return NULL;
    }
    if (connection->hops > 0)
        network->model.init_connection(connection);
    enter(network, connection);
    network->connection_count++;
    return connection;
}

void connection_drop(connection_t *connection)
{
    network_t *network = connection->network;
    *connection->place_in_bucket = connection->next_in_bucket;
    if (connection->next_in_bucket)
        connection->next_in_bucket->place_in_bucket = connection->place_in_bucket;
    network->connection_count--;
    if (connection->hops > INLINE_HOPS)
        g_free(connection->links);
    give_back(network, connection);
}

bool network_is_carrying(const network_t *network, bool of_background)
{
    for (size_t i = 0; i < network->bucket_count; i++)
        for (const connection_t *connection = network->buckets[i]; connection; connection = connection->next_in_bucket)
            if (connection->is_background == of_background)
                return true;
    return false;
}

void connections_clear(network_t *network)
{
    for (size_t i = 0; i < network->bucket_count; i++)
        while (network->buckets[i])
            connection_drop(network->buckets[i]);
    free(network->buckets);
    pool_clear(&network->connection_pool);
    pool_clear(&network->link_pool);
}
