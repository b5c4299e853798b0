/* What all models have in common: a transfer's life, the NICs, and paths on which nobody contends. */
#include "network/chain.h"

#define MODEL_AT(constant, word, table) [constant] = &(table),
static const model_ops_t *const models[] = {NETWORK_MODELS(MODEL_AT)};

static bool check_config(const topology_t *topology, const network_config_t *config, GError **error)
{
    const platform_t *platform = topology_platform(topology);
    if (config->packet_bytes < 1)
        return refuse(error, "a packet must hold at least a byte");
    if (!(config->local_bandwidth > 0))
        return refuse(error, "the bandwidth inside a host must be above 0");
    if (config->routing == ROUTING_STATIC)
        return true;
    if (!models[config->model]->can_adapt)
        return refuse(error, "net.routing=adaptive needs net.model=packet");
    /* Where there is only one path, both routings take it. */
    const wiring_t *wiring = platform->wiring;
    return (wiring && (wiring->adapt || wiring->kind == WIRING_STAR)) ||
           refuse(error, "net.routing=adaptive needs a fat tree or a dragonfly, and %s is %s", platform->path,
                  wiring ? wiring->description : "neither");
}

/* The endpoints of a host take its NICs' atomics units in turn, and its ports too. */
static void add_nics(network_t *network, int endpoints)
{
    int host_count, units = 0;
    const host_t *hosts = topology_hosts(network->topology, &host_count);
    g_autofree int *endpoints_on = g_new0(int, host_count);
    g_autofree int *used_ports = g_new0(int, host_count);
    for (int endpoint = 0; endpoint < endpoints; endpoint++) {
        int host = network->host_of[endpoint];
        used_ports[host] = MIN(used_ports[host] + 1, topology_ports(network->topology, host));
    }
    network->nics = g_new0(nics_t, host_count);
    network->unit_of = g_new(int, endpoints);
    const wiring_t *wiring = topology_platform(network->topology)->wiring;
    network->terminal_of = network->host_of;
    if (wiring && wiring_terminal_count(wiring) > host_count)
        g_ptr_array_add(network->owned, network->terminal_of = g_new(int, endpoints));
    for (int endpoint = 0; endpoint < endpoints; endpoint++) {
        int host = network->host_of[endpoint], ports = used_ports[host];
        network->terminal_of[endpoint] = topology_terminal(network->topology, host, endpoints_on[host] % ports);
        nics_t *nics = &network->nics[host];
        if (nics->count == 0) {
            nics->count = changes_nics(network->changes, hosts[host].name) * ports;
            nics->message_gap = time_of((double)network->config.message_gap / nics->count);
            nics->first_unit = units;
            units += nics->count;
        }
        network->unit_of[endpoint] = nics->first_unit + endpoints_on[host]++ % nics->count;
        double missing = 1 - (double)network->config.cached_endpoints * nics->count / endpoints_on[host];
        nics->miss_time = time_of((double)network->config.miss_time * MAX(missing, 0) / nics->count);
    }
    network->atomics_free_at = g_new0(simtime_t, units);
    network->atomics_users = g_new0(chain_t, units);
}

static void find_loopbacks(network_t *network)
{
    int host_count;
    topology_hosts(network->topology, &host_count);
    g_ptr_array_add(network->owned, network->has_loopback = g_new(bool, host_count));
    for (int host = 0; host < host_count; host++) {
        const platform_host_t *declared = platform_host(topology_platform(network->topology), host);
        network->has_loopback[host] = declared->has_route_to_itself || declared->zone->loopback_bandwidth > 0;
    }
}

network_t *network_new(topology_t *topology, const network_config_t *config, events_t *events, const int *host_of,
                       int endpoints, GError **error)
{
    changes_t *changes = check_config(topology, config, error) ? changes_new(topology, &config->changes, error) : NULL;
    if (!changes)
        return NULL;
    const model_ops_t *model = models[config->model];
    const wiring_t *wiring = topology_platform(topology)->wiring;
    network_t *network = g_malloc0(model->network_bytes);
    *network = (network_t){
        .config = *config,
        .model = *model,
        .topology = topology,
        .events = events,
        .host_of = g_memdup2(host_of, endpoints * sizeof *host_of),
        .changes = changes,
        .links = g_ptr_array_new(),
        .owned = g_ptr_array_new_with_free_func(g_free),
        .names = g_string_chunk_new(4096),
        .connection_pool = {.object_size = model->connection_bytes},
        .link_pool = {.object_size = model->link_bytes},
        .is_uneven = config->changes.overrides || !wiring || wiring->declared,
    };
    add_nics(network, endpoints);
    find_loopbacks(network);
    bool opened = model->open(network, error);
    network->config.changes.overrides = NULL;
    if (!opened)
        g_clear_pointer(&network, network_free);
    return network;
}

void network_free(network_t *network)
{
    if (!network)
        return;
    network->model.close(network);
    connections_clear(network);
    g_string_chunk_free(network->names);
    g_ptr_array_unref(network->owned);
    g_ptr_array_unref(network->links);
    g_free(network->atomics_free_at);
    g_free(network->atomics_users);
    g_free(network->unit_of);
    g_free(network->nics);
    changes_free(network->changes);
    g_free(network->host_of);
    g_clear_error(&network->error);
    g_free(network);
}

double network_host_speed(const network_t *network, int host)
{
    return changes_speed(network->changes, &platform_host(topology_platform(network->topology), host)->host);
}

hardware_t network_host_hardware(const network_t *network, int host)
{
    return changes_hardware(network->changes, host);
}

bool network_has_loopback(const network_t *network, int host)
{
    return network->has_loopback[host];
}

void transfer_sent(void *transfer)
{
    ((transfer_t *)transfer)->on_sent(transfer);
}

void transfer_prepare_arrival(void *argument)
{
    const transfer_t *transfer = argument;
    const network_t *network = transfer->network;
    if (transfer->connection)
        prefetch(transfer->connection, network->model.connection_bytes);
    pairs_prefetch(&(transfer->connection ? network->connections : network->alone)[transfer->stream], &transfer->ends);
    if (network->config.prepare_arrival)
        network->config.prepare_arrival(transfer);
}

void transfer_arrive(void *argument)
{
    transfer_t *transfer = argument;
    connection_t *connection = transfer->connection;
    network_t *network = connection->network;
    if (connection->is_local)
        transfer->queued = MAX(network->events->now - transfer->queued, 0);
    else
        network_count_arrival(network, transfer);
    if (--connection->under_way == 0)
        connection_drop(connection);
    transfer->on_arrival(transfer);
}

/* A path without links belongs to its connection alone, so any model would give just this. */
static void start_unshared(connection_t *connection)
{
    events_t *events = connection->network->events;
    do {
        transfer_t *transfer = connection->first;
        connection->unshared_free_at = time_after(MAX(events->now, connection->unshared_free_at),
                                                  time_of((double)transfer->bytes * connection->byte_time));
        simtime_t sent = connection->unshared_free_at, arrival = time_after(sent, connection->latency);
        label_t label = {connection->ends.source, .activity = ACTIVITY_PASSING};
        if (transfer->on_sent)
            events_schedule_after(events, sent, transfer_sent, transfer, NULL,
                                  events_extend(events, events->chain, sent, label));
        events_schedule_after(events, arrival, transfer_arrive, transfer, transfer_prepare_arrival,
                              events_extend(events, events->chain, arrival, label));
    } while (connection_next(connection));
}

static void start(void *argument)
{
    connection_t *connection = argument;
    if (connection->hops == 0)
        start_unshared(connection);
    else
        connection->network->model.start(connection);
}

static void prepare_start(void *argument)
{
    const connection_t *connection = argument;
    prefetch(connection, connection->network->model.connection_bytes);
    prefetch(connection->first, sizeof *connection->first);
}

/* Books the NIC's next start for the connection's first transfer, and is true if that is now. A connection holds one
 * booking at a time, so connections take turns. */
static bool book_nic(connection_t *connection)
{
    network_t *network = connection->network;
    if (connection->is_local)
        return true;
    simtime_t time = network_book_nic(network, network->host_of[connection->ends.source], connection->first->bytes);
    chain_t chain = network->events->chains ? chain_book_nic(network, connection->ends.source, time) : EMPTY_CHAIN;
    if (time == network->events->now)
        return true;
    events_schedule_after(network->events, time, start, connection, prepare_start, chain);
    return false;
}

bool connection_next(connection_t *connection)
{
    connection->first = (transfer_t *)connection->first->ends.next;
    return connection->first && book_nic(connection);
}

void network_prepare_send(const network_t *network, const transfer_t *transfer)
{
    pairs_prefetch(&network->connections[transfer->stream], &transfer->ends);
    pairs_prefetch(&network->alone[transfer->stream], &transfer->ends);
    const link_t *outlet = network->nics[network->host_of[transfer->ends.source]].outlet;
    if (outlet)
        prefetch(outlet, 2 * CACHE_LINE_BYTES);
}

void network_send(network_t *network, transfer_t *transfer)
{
    int source = transfer->ends.source, destination = transfer->ends.destination;
    connection_t *connection = pairs_find(&network->connections[transfer->stream], source, destination);
    if (!connection && G_LIKELY(!network->error)) {
        transfer_t *alone = pairs_find(&network->alone[transfer->stream], source, destination);
        if (!alone && network->model.send_alone && network->model.send_alone(network, transfer))
            return;
        connection = alone ? connection_adopt(alone) : connection_new(network, transfer, &network->error);
    }
    if (G_UNLIKELY(!connection || network->error)) {
        network->events->stopped = true;
        return;
    }
    transfer->connection = connection;
    transfer->network = network;
    transfer->ends.next = NULL;
    transfer->queued =
        network->events->now + connection->latency + time_of((double)transfer->bytes * connection->byte_time);
    connection->under_way++;
    if (connection->first) {
        connection->last->ends.next = &transfer->ends;
        connection->last = transfer;
        return;
    }
    connection->first = connection->last = transfer;
    if (book_nic(connection))
        start(connection);
}

simtime_t network_reserve_atomics(network_t *network, int endpoint, int64_t count)
{
    network->nics[network->host_of[endpoint]].usage.atomics += count;
    simtime_t *free_at = &network->atomics_free_at[network->unit_of[endpoint]];
    simtime_t duration = time_of((double)count * (double)network->config.atomic_gap);
    return *free_at = time_after(MAX(network->events->now, *free_at), duration);
}

bool network_run(network_t *network, GError **error)
{
    events_fire(network->events, INT64_MAX);
    if (!network->error)
        return true;
    g_propagate_error(error, g_error_copy(network->error));
    return false;
}

nic_usage_t network_nic_usage(const network_t *network, int host)
{
    const nics_t *nics = &network->nics[host];
    nic_usage_t usage = nics->usage;
    usage.busy = time_after(usage.busy, time_of((double)usage.messages * (double)nics->message_gap));
    usage.atomics_busy = time_of((double)usage.atomics * (double)network->config.atomic_gap / MAX(nics->count, 1));
    return usage;
}
