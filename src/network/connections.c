/* The life of a connection, and its path. */
#include "network/fabric.h"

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

static void free_long_route(void *argument)
{
    connection_t *connection = argument;
    if (connection->hops > INLINE_HOPS)
        g_free(connection->links);
}

static void follow_route(network_t *network, connection_t *connection, const route_t *route)
{
    connection->hops = route->count;
    if (connection->hops > INLINE_HOPS) {
        connection->links = g_new(link_t *, connection->hops);
        network->connection_pool.abandon = free_long_route;
    }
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
        connection->latency +=
            config->local_distance(config->context, connection->ends.source, connection->ends.destination);
    connection->distance = connection->latency;
    if (connection->stream != STREAM_SHARED_MEMORY)
        connection->byte_time = (double)SIMTIME_SECOND / config->local_bandwidth;
}

static bool find_path(network_t *network, connection_t *connection, GError **error)
{
    int from = network->host_of[connection->ends.source];
    int to = network->host_of[connection->ends.destination];
    connection->is_local = from == to;
    connection->is_background = network_is_background(network, connection->ends.source);
    const platform_host_t *host =
        connection->is_local ? platform_host(topology_platform(network->topology), from) : NULL;
    if (host && !network->has_loopback[from]) {
        use_memory(&network->config, connection);
    } else if (host && !host->has_route_to_itself) {
        connection->latency = connection->distance = simtime_from_seconds(host->zone->loopback_latency);
        connection->byte_time = (double)SIMTIME_SECOND / host->zone->loopback_bandwidth;
    } else {
        route_t route;
        if (!topology_route(network->topology, network->terminal_of[connection->ends.source],
                            network->terminal_of[connection->ends.destination], &route, error))
            return false;
        follow_route(network, connection, &route);
    }
    /* Ranks of one host that answer each other in no time would stop the clock. */
    if (connection->is_local && connection->latency == 0)
        connection->latency = connection->distance = SIMTIME_NS;
    return true;
}

connection_t *connection_new(network_t *network, const transfer_t *transfer, GError **error)
{
    connection_t *connection = pool_take(&network->connection_pool);
    *connection = (connection_t){.ends = {NULL, transfer->ends.source, transfer->ends.destination},
                                 .stream = transfer->stream,
                                 .network = network,
                                 .links = connection->inline_links};
    if (!find_path(network, connection, error)) {
        pool_give(&network->connection_pool, connection);
        return NULL;
    }
    if (connection->hops > 0)
        network->model.init_connection(connection);
    pairs_add(&network->connections[connection->stream], &connection->ends);
    return connection;
}

connection_t *connection_adopt(transfer_t *alone)
{
    network_t *network = alone->network;
    connection_t *connection = alone->connection = connection_new(network, alone, NULL);
    g_assert(connection);
    pairs_remove(&network->alone[alone->stream], &alone->ends);
    alone->ends.next = NULL;
    connection->under_way = 1;
    if (alone->hop == 0)
        connection->first = connection->last = alone;
    else
        network->model.adopt(connection, alone);
    return connection;
}

void connection_drop(connection_t *connection)
{
    network_t *network = connection->network;
    pairs_remove(&network->connections[connection->stream], &connection->ends);
    free_long_route(connection);
    pool_give(&network->connection_pool, connection);
}

static bool has_pair_of(const network_t *network, const pairs_t *pairs, bool of_background)
{
    for (size_t i = 0; pairs->count && i < pairs->bucket_count; i++)
        for (const pair_t *pair = pairs->buckets[i]; pair; pair = pair->next)
            if (network_is_background(network, pair->source) == of_background)
                return true;
    return false;
}

bool network_is_carrying(const network_t *network, bool of_background)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (has_pair_of(network, &network->connections[stream], of_background) ||
            has_pair_of(network, &network->alone[stream], of_background))
            return true;
    return false;
}

void connections_clear(network_t *network)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        pairs_clear(&network->connections[stream]);
        pairs_clear(&network->alone[stream]);
    }
    pool_clear(&network->connection_pool);
    pool_clear(&network->link_pool);
}
