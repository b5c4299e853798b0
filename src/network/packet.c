/* The packet model.
 *
 *   peers --in turn--> port --> link --> link --> link --> arrival
 *     ^                                                       |
 *     '------------------- frees the window ------------------'
 *
 * A port sends one packet from each of its peers in turn, at its link's speed. A link serves packets in the order in
 * which their heads reach it, and passes the head on at once; the tail leaves no sooner than it came. So a packet pays
 * for its size once, on the narrowest link. Each peer's window bounds the queues, and shares a bottleneck equally.
 *
 * To save events, a long transfer has bulk packets, each of which stands for a few ordinary ones. Another peer's packet
 * cuts in between those, so that it waits no longer than it should; its time is taken from what follows the bulk
 * packet.
 *
 * Under adaptive routing each packet chooses its route at the first switch. Packets then overtake each other, as they
 * may where a latency falls, so a transfer that arrives early waits for those before it. */
#include "network/fabric.h"

enum {
    BULK_PACKETS = 64, /* a transfer that would need more packets than this gets larger ones, */
    WINDOW_PACKETS = 4 /* as long as this many fit in the configured window */
};

/* It has its own copy of all that it needs on its way, since its peer is seldom in the cache. */
typedef struct packet {
    network_t *network;
    peer_t *peer;
    transfer_t *transfer; /* in a transfer's last packet; else NULL */
    simtime_t tail;       /* when its last byte reaches the next link */
    int64_t offset, bytes;
    link_t **links;
    int hop, hops;       /* `hop` is past `hops` once it has arrived */
    struct packet *next; /* if its peer reorders */
    bool is_background;
    bool is_plain; /* its peer keeps order, and all its latency is the links' */
    link_t *own_links[];
} packet_t;

void packet_init(network_t *network)
{
    int longest = network->adapts ? wiring_longest_links(topology_platform(network->topology)->wiring) : 0;
    network->packet_pool = POOL_OF(packet_t);
    network->packet_pool.object_size += MAX(longest, INLINE_HOPS) * sizeof(link_t *);
}

/* Adaptive routing balances less well with large packets. */
static int64_t largest_packet(const network_t *network)
{
    const network_config_t *config = &network->config;
    return network->adapts ? config->packet_bytes : MAX(config->packet_bytes, config->window_bytes / WINDOW_PACKETS);
}

/* The most bytes that the route can hold in flight. */
static double capacity_of(const peer_t *peer)
{
    if (G_LIKELY(!peer->varies))
        return (double)peer->latency / peer->byte_time;
    double latency = (double)peer->distance, byte_time = 0;
    for (int hop = 0; hop < peer->hops; hop++) {
        const link_t *link = peer->links[hop];
        const series_t *series = link->varying ? link->varying->facts.latency_series : NULL;
        latency += MAX((double)link->latency,
                       series ? series->highest * link->varying->latency_scale * (double)SIMTIME_SECOND : 0);
        byte_time = MAX(byte_time, link->byte_time);
    }
    return latency / byte_time;
}

void packet_prepare(peer_t *peer)
{
    if (peer->hops == 0)
        return;
    const network_t *network = peer->network;
    /* A detour may be twice as long. */
    double needed = capacity_of(peer) * (network->adapts ? 2 : 1) + 2 * (double)largest_packet(network) + 1;
    peer->window_left = MAX(network->config.window_bytes, (int64_t)MIN(needed, 0x1p62));
    peer->reorders = network->adapts || peer->varies;

    peer->pipe_hop = -1;
    for (int hop = 0; hop < peer->hops; hop++)
        if (G_UNLIKELY(peer->links[hop]->is_fatpipe) &&
            (peer->pipe_hop < 0 || peer->links[hop]->byte_time > peer->links[peer->pipe_hop]->byte_time))
            peer->pipe_hop = hop;

    /* A limiter comes before the host's real link. */
    link_t *outlet = peer->links[0];
    if (outlet->is_limiter && peer->hops > 1 && peer->links[1]->byte_time > outlet->byte_time)
        outlet = peer->links[1];
    peer->outlet = outlet->is_fatpipe ? NULL : outlet;
}

/* When the link has sent a packet that it begins on at `start`. Rounded so that the packets of a transfer add up to the
 * time of the whole. */
static inline simtime_t sent_at(const link_t *link, const packet_t *packet, simtime_t start)
{
    if (G_UNLIKELY(link->varying))
        return link_sent_at(link, start, packet->bytes);
    simtime_t whole = time_of((double)(packet->offset + packet->bytes) * link->byte_time);
    return time_after(start, packet->offset ? whole - time_of((double)packet->offset * link->byte_time) : whole);
}

/* The peer may be gone afterwards. */
static void deliver(packet_t *packet)
{
    transfer_t *transfer = packet->transfer;
    pool_give(&packet->network->packet_pool, packet);
    if (transfer)
        transfer_arrive(transfer);
}

static void free_window(peer_t *peer, int64_t bytes)
{
    peer->window_left += bytes;
    if (peer->is_stalled) {
        peer->is_stalled = false;
        packet_start(peer);
    }
}

/* In place of `arrive`, for the last packet of a transfer if it is plain. */
static void arrive_whole(void *argument)
{
    transfer_t *transfer = argument;
    free_window(transfer->peer, transfer->last_packet_bytes);
    transfer_arrive(transfer);
}

static void arrive(void *argument)
{
    packet_t *packet = argument;
    peer_t *peer = packet->peer;
    free_window(peer, packet->bytes);
    if (G_LIKELY(!peer->reorders)) {
        deliver(packet);
        return;
    }
    packet->hop++;
    for (packet_t *oldest = peer->oldest, *next; oldest && oldest->hop > oldest->hops; oldest = next) {
        next = peer->oldest = oldest->next;
        deliver(oldest);
    }
}

typedef struct {
    traffic_t traffic;
    network_t *network;
    const wiring_t *wiring;
    int64_t bytes;
} view_t;

static double delay_on(const traffic_t *traffic, uint32_t way, double lead)
{
    const view_t *view = (const view_t *)traffic;
    const link_t *link = link_find(view->network, wiring_way_link(view->wiring, way));
    simtime_t now = view->network->events->now, reached = time_after(now, time_of(lead));
    simtime_t start =
        MAX(reached, time_after(MAX(now, link->free_at), time_of((double)link->coming * link->byte_time)));
    if (G_UNLIKELY(link->varying))
        return (double)(link_sent_at(link, start, view->bytes) - reached + link_latency_at(link, start));
    return (double)(start - reached + link->latency) + (double)view->bytes * link->byte_time;
}

static void choose_route(packet_t *packet)
{
    const peer_t *peer = packet->peer;
    network_t *network = peer->network;
    bool is_quickest = !network->is_uneven;
    for (int hop = 1; is_quickest && hop < peer->hops - 1; hop++)
        is_quickest = peer->links[hop]->free_at <= network->events->now && peer->links[hop]->coming == 0;
    if (is_quickest)
        return;
    network->random = network->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    view_t view = {
        .traffic = {delay_on, network->random ^ network->random >> 32},
        .network = network,
        .wiring = topology_platform(network->topology)->wiring,
        .bytes = packet->bytes,
    };
    route_t route = topology_adaptive_route(network->topology, network->host_of[peer->source],
                                            network->host_of[peer->destination], &view.traffic);
    for (int hop = 0; hop < route.count; hop++)
        packet->own_links[hop] = link_find(network, route.links[hop]);
    packet->links = packet->own_links;
    packet->hops = route.count;
}

/* Packets that choose at the same time must see each other, or all would take the same idle link. */
static void adapt(packet_t *packet, int hop)
{
    if (hop > 1)
        packet->links[hop]->coming -= packet->bytes;
    if (hop != 1)
        return;
    choose_route(packet);
    for (int later = 2; later < packet->hops; later++)
        packet->links[later]->coming += packet->bytes;
}

/* When an ordinary packet that reaches the link now can begin, if that is inside a bulk packet; else SIMTIME_NEVER. It
 * follows the parts that have reached the link. */
static simtime_t cut_time(const link_t *link, const peer_t *peer)
{
    if (G_LIKELY(!link->ends_in_bulk) || peer->has_sent_bulk)
        return SIMTIME_NEVER;
    const network_t *network = peer->network;
    simtime_t part = MAX(1, time_of((double)network->config.packet_bytes * link->byte_time));
    simtime_t passed = network->events->now - link->bulk_reached;
    simtime_t start = MAX(link->cut_free_at, link->bulk_start + passed - passed % part + part);
    return start < link->free_at ? start : SIMTIME_NEVER;
}

/* Books the link for a packet that reaches it now. Returns when it begins, and gives when it ends. */
static simtime_t occupy(link_t *link, const packet_t *packet, simtime_t *end_p)
{
    const network_t *network = packet->network;
    simtime_t start = cut_time(link, packet->peer);
    if (G_UNLIKELY(start != SIMTIME_NEVER)) {
        *end_p = link->cut_free_at = sent_at(link, packet, start);
        link->bulk_start = time_after(link->bulk_start, *end_p - start);
        link->free_at = time_after(link->free_at, *end_p - start);
        return start;
    }
    start = MAX(network->events->now, link->free_at);
    link->ends_in_bulk = packet->bytes > network->config.packet_bytes && !link->varying;
    if (link->ends_in_bulk) {
        link->bulk_reached = network->events->now;
        link->bulk_start = start;
    }
    *end_p = link->free_at = sent_at(link, packet, start);
    return start;
}

/* The packet's head is at its next link. */
static void cross(void *argument)
{
    packet_t *packet = argument;
    peer_t *peer = packet->peer;
    events_t *events = packet->network->events;
    int hop = packet->hop++;
    if (G_UNLIKELY(packet->network->adapts))
        adapt(packet, hop);
    link_t *link = packet->links[hop];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a route has a link for each hop */
    link->bytes[packet->is_background] += packet->bytes;

    simtime_t head = events->now;
    simtime_t tail = packet->tail;
    if (G_LIKELY(!link->is_fatpipe)) {
        head = occupy(link, packet, &tail);
    } else if (hop == peer->pipe_hop) {
        head = MAX(head, peer->pipe_free_at);
        tail = peer->pipe_free_at = sent_at(link, packet, head);
    }
    tail = MAX(tail, packet->tail);
    if (hop == 0 && packet->transfer && packet->transfer->on_sent)
        events_schedule(events, tail, transfer_leave, packet->transfer);

    simtime_t latency = G_UNLIKELY(link->varying) ? link_latency_at(link, head) : link->latency;
    packet->tail = time_after(tail, latency);
    if (packet->hop < packet->hops) {
        events_schedule_hinted(events, time_after(head, latency), cross, packet, packet->links[packet->hop]);
    } else if (packet->is_plain && packet->transfer) {
        events_schedule_hinted(events, packet->tail, arrive_whole, packet->transfer, peer);
        pool_give(&packet->network->packet_pool, packet);
    } else {
        events_schedule_hinted(events, time_after(packet->tail, peer->distance), arrive, packet, peer);
    }
}

static int64_t next_packet_bytes(const peer_t *peer)
{
    const network_config_t *config = &peer->network->config;
    int64_t bytes = peer->first->bytes;
    if (bytes <= config->packet_bytes)
        return bytes;
    int64_t packets = MIN(bytes / BULK_PACKETS, largest_packet(peer->network)) / config->packet_bytes;
    /* The last packet is an ordinary one, so that it pays for all that cut in. */
    int64_t most = (bytes - peer->offset - 1) / config->packet_bytes;
    return most ? CLAMP(MIN(packets, most), 1, INT16_MAX) * config->packet_bytes : bytes - peer->offset;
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
    *packet = (packet_t){.network = network,
                         .peer = peer,
                         .transfer = is_last ? peer->first : NULL,
                         .tail = network->events->now,
                         .offset = peer->offset,
                         .bytes = bytes,
                         .links = peer->hops > INLINE_HOPS ? peer->links : packet->own_links,
                         .hops = peer->hops,
                         .is_background = peer->is_background,
                         .is_plain = !peer->reorders && !peer->distance};
    memcpy(packet->own_links, peer->inline_links, sizeof peer->inline_links);
    peer->first->last_packet_bytes = bytes;
    if (G_UNLIKELY(peer->reorders)) {
        *(peer->oldest ? &peer->newest->next : &peer->oldest) = packet;
        peer->newest = packet;
    }
    peer->window_left -= bytes;
    peer->offset = is_last ? 0 : peer->offset + bytes;
    /* A large packet stands for several turns. */
    if (bytes > network->config.packet_bytes) {
        peer->turns_to_skip = (int16_t)((bytes - 1) / network->config.packet_bytes);
        peer->has_sent_bulk = true;
    }
    if (peer->outlet)
        peer->outlet->port.free_at =
            sent_at(peer->outlet, packet, MAX(network->events->now, peer->outlet->port.free_at));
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

/* With no more than one other peer at the port, its turn would come after that one's next ordinary packet. */
static bool may_cut_in(const peer_t *peer)
{
    const link_t *outlet = peer->outlet;
    return cut_time(outlet, peer) != SIMTIME_NEVER && outlet->cut_free_at <= peer->network->events->now &&
           (!outlet->port.first || outlet->port.first == outlet->port.last) &&
           next_packet_bytes(peer) <= peer->network->config.packet_bytes;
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
    bool is_turn = !port->first && port->free_at <= events->now;
    if ((is_turn || may_cut_in(peer)) && !inject(peer))
        return;
    if (!port->first)
        events_schedule(events, port->free_at, serve, port);
    join(port, peer);
}
