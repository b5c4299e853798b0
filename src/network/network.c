/* What both models have in common: a transfer's life, the NICs, and paths on which nobody contends. */
#include "network/fabric.h"

static bool check_config(const topology_t *topology, const network_config_t *config, GError **error)
{
    const platform_t *platform = topology_platform(topology);
    if (config->routing == ROUTING_ADAPTIVE)
        return refuse(error, "net.routing=adaptive is not supported: routes are static");
    if (config->overrides && config->overrides[0])
        return refuse(error, "%s: settings for single hosts, links and tiers are not supported", config->overrides[0]);
    if (!(config->bandwidth_scale >= 1e-9 && config->bandwidth_scale <= 1e9))
        return refuse(error, "net.bandwidth-scale must be from 1e-9 to 1e9");
    if (!(config->latency_scale >= 0 && config->latency_scale <= 1e9))
        return refuse(error, "net.latency-scale must be from 0 to 1e9");
    if (config->packet_bytes < 1)
        return refuse(error, "a packet must hold at least a byte");
    if (!(config->local_bandwidth > 0))
        return refuse(error, "the bandwidth inside a host must be above 0");
    if (config->model == NETWORK_PACKET && platform->varying_link_line)
        return refuse(error, "%s:%d: a link that varies over time needs --set net.model=flow", platform->path,
                      platform->varying_link_line);
    return true;
}

network_t *network_new(topology_t *topology, const network_config_t *config, events_t *events, const int *host_of,
                       int endpoints, GError **error)
{
    if (!check_config(topology, config, error))
        return NULL;
    network_t *network = g_new(network_t, 1);
    *network = (network_t){
        .config = *config,
        .topology = topology,
        .events = events,
        .host_of = g_memdup2(host_of, endpoints * sizeof *host_of),
        .nics = g_new0(nic_t, topology_platform(topology)->hosts->len),
        .links = g_ptr_array_new(),
        .peer_pool = POOL_OF(peer_t),
        .link_pool = POOL_OF(link_t),
    };
    network->config.overrides = NULL;
    if (config->model == NETWORK_FLOW)
        network->flow = flow_new(network);
    else
        packet_init(network);
    return network;
}

void network_free(network_t *network)
{
    if (!network)
        return;
    if (network->flow)
        flow_free(network->flow);
    pool_clear(&network->packet_pool);
    peers_clear(network);
    g_ptr_array_unref(network->links);
    g_free(network->nics);
    g_free(network->host_of);
    g_clear_error(&network->error);
    g_free(network);
}

void transfer_leave(void *transfer)
{
    ((transfer_t *)transfer)->on_sent(transfer);
}

void transfer_arrive(void *argument)
{
    transfer_t *transfer = argument;
    peer_t *peer = transfer->peer;
    network_t *network = peer->network;
    transfer->queued = MAX(network->events->now - transfer->queued, 0);
    if (!peer->is_local) {
        nic_usage_t *sender = &network->nics[network->host_of[peer->source]].usage;
        sender->messages++;
        sender->bytes_sent += transfer->bytes;
        sender->queued = time_after(sender->queued, transfer->queued);
        network->nics[network->host_of[peer->destination]].usage.bytes_received += transfer->bytes;
    }
    if (--peer->under_way == 0)
        peer_drop(peer);
    transfer->on_arrival(transfer);
}

/* A path without links belongs to its peer alone, so either model would give just this. */
static void start_unshared(peer_t *peer)
{
    events_t *events = peer->network->events;
    do {
        transfer_t *transfer = peer->first;
        peer->pipe_free_at =
            time_after(MAX(events->now, peer->pipe_free_at), time_of((double)transfer->bytes * peer->byte_time));
        if (transfer->on_sent)
            events_schedule(events, peer->pipe_free_at, transfer_leave, transfer);
        events_schedule(events, time_after(peer->pipe_free_at, peer->latency), transfer_arrive, transfer);
    } while (peer_next(peer));
}

static void start(void *argument)
{
    peer_t *peer = argument;
    if (peer->hops == 0)
        start_unshared(peer);
    else if (peer->network->flow)
        flow_start(peer);
    else
        packet_start(peer);
}

/* Books the NIC's next start for the peer's first transfer, and is true if that is now. A peer holds one booking at a
 * time, so peers take turns. */
static bool book_nic(peer_t *peer)
{
    network_t *network = peer->network;
    if (peer->is_local || network->config.message_gap == 0)
        return true;
    nic_t *nic = &network->nics[network->host_of[peer->source]];
    simtime_t time = MAX(network->events->now, nic->next_message);
    nic->next_message = time_after(time, network->config.message_gap);
    if (time == network->events->now)
        return true;
    events_schedule(network->events, time, start, peer);
    return false;
}

bool peer_next(peer_t *peer)
{
    peer->first = peer->first->next;
    return peer->first && book_nic(peer);
}

void network_send(network_t *network, transfer_t *transfer)
{
    peer_t *peer = network->error ? NULL : peer_find(network, transfer->source, transfer->destination, &network->error);
    if (G_UNLIKELY(!peer)) {
        network->events->stopped = true;
        return;
    }
    transfer->peer = peer;
    transfer->next = NULL;
    /* Until it arrives, this is when it would on an idle network. */
    transfer->queued = network->events->now + peer->latency + time_of((double)transfer->bytes * peer->byte_time);
    peer->under_way++;
    if (peer->first) {
        peer->last = peer->last->next = transfer;
        return;
    }
    peer->first = peer->last = transfer;
    if (book_nic(peer))
        start(peer);
}

simtime_t network_reserve_atomics(network_t *network, int endpoint, int64_t count)
{
    nic_t *nic = &network->nics[network->host_of[endpoint]];
    simtime_t duration = time_of((double)count * (double)network->config.atomic_gap);
    nic->usage.atomics += count;
    nic->atomics_free_at = time_after(MAX(network->events->now, nic->atomics_free_at), duration);
    return nic->atomics_free_at;
}

bool network_run(network_t *network, GError **error)
{
    while (events_fire_next(network->events))
        continue;
    if (!network->error)
        return true;
    g_propagate_error(error, g_error_copy(network->error));
    return false;
}

link_usage_t *network_link_usage(const network_t *network, int *count_p)
{
    link_usage_t *usage = g_new(link_usage_t, network->links->len);
    int count = 0;
    for (guint number = 0; number < network->links->len; number++) {
        const link_t *link = network->links->pdata[number];
        const link_facts_t *facts = &topology_link(network->topology, number)->facts;
        if (!link || link->bytes[0] + link->bytes[1] == 0)
            continue;
        usage[count++] = (link_usage_t){
            .name = facts->name,
            .number = (int)number,
            .bandwidth = facts->bandwidth * link->bandwidth_scale,
            .bytes = link->bytes[0],
            .background_bytes = link->bytes[1],
            .busy = time_of((double)link->bytes[0] * link->byte_time),
            .background_busy = time_of((double)link->bytes[1] * link->byte_time),
        };
    }
    *count_p = count;
    return usage;
}

nic_usage_t network_nic_usage(const network_t *network, int host)
{
    nic_usage_t usage = network->nics[host].usage;
    usage.busy = time_of((double)usage.messages * (double)network->config.message_gap);
    usage.atomics_busy = time_of((double)usage.atomics * (double)network->config.atomic_gap);
    return usage;
}
