/* The packet model.
 *
 *   peers --in turn--> port --> link --> link --> link --> arrival
 *     ^                                                       |
 *     '------------------- frees the window ------------------'
 *
 * A port sends one packet from each of its peers in turn, at its link's speed. A link serves packets in the order in
 * which their heads reach it, and passes the head on at once; the tail leaves no sooner than it came. So a packet pays
 * for its size once, on the narrowest link. Each peer's window bounds the queues, and shares a bottleneck equally. */
#include "network/fabric.h"

enum {
    BULK_PACKETS = 64, /* a transfer that would need more packets than this gets larger ones, */
    WINDOW_PACKETS = 4 /* as long as this many fit in the configured window */
};

typedef struct {
    peer_t *peer;
    transfer_t *transfer; /* in a transfer's last packet; else NULL */
    simtime_t tail;       /* when its last byte reaches the next link */
    int64_t offset, bytes;
    int hop;
} packet_t;

void packet_init(network_t *network)
{
    network->packet_pool = POOL_OF(packet_t);
}

static int64_t largest_packet(const network_config_t *config)
{
    return MAX(config->packet_bytes, config->window_bytes / WINDOW_PACKETS);
}

void packet_prepare(peer_t *peer)
{
    if (peer->hops == 0)
        return;
    const network_config_t *config = &peer->network->config;
    double needed = (double)peer->latency / peer->byte_time + 2 * (double)largest_packet(config) + 1;
    peer->window_left = MAX(config->window_bytes, (int64_t)MIN(needed, 0x1p62));

    peer->pipe_hop = -1;
    for (int hop = 0; hop < peer->hops; hop++)
        if (G_UNLIKELY(peer->links[hop]->is_fatpipe) &&
            (peer->pipe_hop < 0 || peer->links[hop]->byte_time > peer->links[peer->pipe_hop]->byte_time))
            peer->pipe_hop = hop;

    /* A limiter, which has no latency, comes before the host's real link. */
    link_t *outlet = peer->links[0];
    if (outlet->latency == 0 && peer->hops > 2 && peer->links[1]->byte_time > outlet->byte_time)
        outlet = peer->links[1];
    peer->outlet = outlet->is_fatpipe ? NULL : outlet;
}

/* Rounded so that the packets of a transfer add up to the time of the whole. */
static inline simtime_t time_on(const link_t *link, const packet_t *packet)
{
    simtime_t whole = time_of((double)(packet->offset + packet->bytes) * link->byte_time);
    return packet->offset ? whole - time_of((double)packet->offset * link->byte_time) : whole;
}

static void arrive(void *argument)
{
    packet_t *packet = argument;
    peer_t *peer = packet->peer;
    transfer_t *transfer = packet->transfer;
    peer->window_left += packet->bytes;
    pool_give(&peer->network->packet_pool, packet);
    if (peer->is_stalled) {
        peer->is_stalled = false;
        packet_start(peer);
    }
    if (transfer)
        transfer_arrive(transfer);
}

/* The packet's head is at its next link. */
static void cross(void *argument)
{
    packet_t *packet = argument;
    peer_t *peer = packet->peer;
    events_t *events = peer->network->events;
    int hop = packet->hop++;
    link_t *link = peer->links[hop];
    link->bytes[peer->is_background] += packet->bytes;

    simtime_t head = events->now;
    simtime_t tail = packet->tail;
    if (!link->is_fatpipe || hop == peer->pipe_hop) {
        simtime_t *free_at = link->is_fatpipe ? &peer->pipe_free_at : &link->free_at;
        head = MAX(head, *free_at);
        *free_at = time_after(head, time_on(link, packet));
        tail = MAX(tail, *free_at);
    }
    if (hop == 0 && packet->transfer && packet->transfer->on_sent)
        events_schedule(events, tail, transfer_leave, packet->transfer);

    packet->tail = time_after(tail, link->latency);
    if (packet->hop < peer->hops)
        events_schedule(events, time_after(head, link->latency), cross, packet);
    else
        events_schedule(events, time_after(packet->tail, peer->distance), arrive, packet);
}

static int64_t next_packet_bytes(const peer_t *peer)
{
    const network_config_t *config = &peer->network->config;
    int64_t bytes = peer->first->bytes;
    if (bytes <= config->packet_bytes)
        return bytes;
    int64_t packets = MIN(bytes / BULK_PACKETS, largest_packet(config)) / config->packet_bytes;
    return MIN(CLAMP(packets, 1, INT16_MAX) * config->packet_bytes, bytes - peer->offset);
}

/* Sends a packet if the window allows. True if the peer then has another ready. */
static bool inject(peer_t *peer)
{
    network_t *network = peer->network;
    int64_t bytes = next_packet_bytes(peer);
    if (bytes > peer->window_left) {
        peer->is_stalled = true;
        return false;
    }
    bool is_last = peer->offset + bytes == peer->first->bytes;
    packet_t *packet = pool_take(&network->packet_pool);
    *packet = (packet_t){peer, is_last ? peer->first : NULL, network->events->now, peer->offset, bytes, 0};
    peer->window_left -= bytes;
    peer->offset = is_last ? 0 : peer->offset + bytes;
    /* A large packet stands for several turns. */
    if (bytes > network->config.packet_bytes)
        peer->turns_to_skip = (int16_t)((bytes - 1) / network->config.packet_bytes);
    if (peer->outlet)
        peer->outlet->port.free_at = time_after(network->events->now, time_on(peer->outlet, packet));
    cross(packet);
    return !is_last || peer_next(peer);
}

static void join(port_t *port, peer_t *peer)
{
    peer->next_at_port = NULL;
    *(port->first ? &port->last->next_at_port : &port->first) = peer;
    port->last = peer;
}

/* The port has finished a packet. This event is pending exactly when the port has peers. */
static void serve(void *argument)
{
    port_t *port = argument;
    events_t *events = port->first->network->events;
    while (port->first && port->free_at <= events->now) {
        peer_t *peer = port->first;
        port->first = peer->next_at_port;
        if (peer->turns_to_skip > 0 && port->first) {
            peer->turns_to_skip--;
            join(port, peer);
        } else if (inject(peer)) {
            join(port, peer);
        }
    }
    if (port->first)
        events_schedule(events, port->free_at, serve, port);
}

void packet_start(peer_t *peer)
{
    if (!peer->outlet) {
        while (inject(peer))
            continue;
        return;
    }
    events_t *events = peer->network->events;
    port_t *port = &peer->outlet->port;
    if (!port->first) {
        if (port->free_at <= events->now && !inject(peer))
            return;
        events_schedule(events, port->free_at, serve, port);
    }
    join(port, peer);
}
