/* The packet model.
 *
 *   senders --in turn--> port --> link --> link --> link --> arrival
 *     ^                                                         |
 *     '-------------------- frees the window -------------------'
 *
 * A sender is a connection with this model's state. Its window is the bytes that it may have in flight.
 *
 * A port sends one packet from each of its senders in turn, at its link's speed. A link serves packets in the order in
 * which their heads reach it, and passes the head on at once; the tail leaves no sooner than it came. So a packet pays
 * for its size once, on the narrowest link. Each sender's window bounds the queues, and shares a bottleneck equally.
 *
 * The port does not let a small request wait for a round of replies, as a NIC has a queue for each kind.
 *
 * To save events, a long transfer has bulk packets, each of which stands for a few ordinary ones. Another sender's
 * packet cuts in between those, so that it waits no longer than it should; its time is taken from what follows the bulk
 * packet.
 *
 * Under adaptive routing each packet chooses its route at the first switch. Packets then overtake each other, as they
 * may where a latency falls, so a transfer that arrives early waits for those before it. */
#include "network/packet.h"

enum {
    SMALL_REQUEST_BYTES = 256, /* headers and a few words */
    BULK_PACKETS = 64,         /* a transfer that would need more packets than this gets larger ones, */
    WINDOW_PACKETS = 4         /* as long as this many fit in the configured window */
};

/* It has its own copy of all that it needs on its way, since its sender is seldom in the cache. */
typedef struct packet {
    packet_model_t *model;
    sender_t *sender;
    transfer_t *transfer; /* in a transfer's last packet; else NULL */
    simtime_t tail;       /* when its last byte reaches the next link */
    int64_t offset, bytes;
    link_t **links;
    int hop, hops;       /* `hop` is past `hops` once it has arrived */
    struct packet *next; /* if its sender reorders */
    int source;
    bool is_background;
    bool is_plain; /* its sender keeps order, and all its latency is the links' */
    link_t *own_links[];
} packet_t;

static packet_model_t *model_of(const sender_t *sender)
{
    return (packet_model_t *)sender->connection.network;
}

static bool open_model(network_t *network, G_GNUC_UNUSED GError **error)
{
    packet_model_t *model = (packet_model_t *)network;
    const wiring_t *wiring = topology_platform(network->topology)->wiring;
    model->adapts = network->config.routing == ROUTING_ADAPTIVE && wiring->adapt;
    if (model->adapts || network->config.always_connects)
        network->model.send_alone = NULL;
    int longest = model->adapts ? wiring_longest_links(wiring) : 0;
    model->packet_pool.object_size = sizeof(packet_t) + MAX(longest, INLINE_HOPS) * sizeof(link_t *);
    return true;
}

static void close_model(network_t *network)
{
    pool_clear(&((packet_model_t *)network)->packet_pool);
}

static void init_link(network_t *network, link_t *link, const link_facts_t *facts)
{
    packet_model_t *model = (packet_model_t *)network;
    *queue_of(link) = (queue_t){.link = *link, .is_fatpipe = facts->is_fatpipe, .is_limiter = facts->is_limiter};
    queue_of(link)->is_ordinary = !facts->is_fatpipe && !facts->is_limiter && !link->varying;
    const link_t *first = model->first_link = model->first_link ? model->first_link : link;
    model->has_odd_links |=
        !queue_of(link)->is_ordinary || link->latency != first->latency || link->byte_time != first->byte_time;
}

static double queued_bytes(const link_t *link, simtime_t now)
{
    return (double)MAX(((const queue_t *)link)->free_at - now, 0) / link->byte_time;
}

/* Adaptive routing balances less well with large packets. */
static int64_t largest_packet(const packet_model_t *model)
{
    const network_config_t *config = &model->network.config;
    return model->adapts ? config->packet_bytes : MAX(config->packet_bytes, config->window_bytes / WINDOW_PACKETS);
}

/* The most bytes that the route can hold in flight. */
static double capacity_of(const connection_t *connection)
{
    if (G_LIKELY(!connection->varies))
        return (double)connection->latency / connection->byte_time;
    double latency = (double)connection->distance, byte_time = 0;
    for (int hop = 0; hop < connection->hops; hop++) {
        const link_t *link = connection->links[hop];
        const series_t *series = link->varying ? link->varying->facts.latency_series : NULL;
        latency += MAX((double)link->latency,
                       series ? series->highest * link->varying->latency_scale * (double)SIMTIME_SECOND : 0);
        byte_time = MAX(byte_time, link->byte_time);
    }
    return latency / byte_time;
}

static void init_connection(connection_t *connection)
{
    sender_t *sender = sender_of(connection);
    const packet_model_t *model = model_of(sender);
    link_t **links = connection->links;
    /* A detour may be twice as long. */
    double needed = capacity_of(connection) * (model->adapts ? 2 : 1) + 2 * (double)largest_packet(model) + 1;
    sender->window_left = MAX(model->network.config.window_bytes, (int64_t)MIN(needed, 0x1p62));
    sender->reorders = model->adapts || connection->varies;
    sender->is_stalled = sender->has_sent_bulk = false;
    sender->turns_to_skip = 0;
    sender->offset = 0;
    sender->oldest = NULL;

    sender->pipe_free_at = 0;
    sender->pipe_hop = -1;
    for (int hop = 0; hop < connection->hops; hop++)
        if (G_UNLIKELY(queue_of(links[hop])->is_fatpipe) &&
            (sender->pipe_hop < 0 || links[hop]->byte_time > links[sender->pipe_hop]->byte_time))
            sender->pipe_hop = hop;

    /* A limiter comes before the host's real link. */
    queue_t *outlet = queue_of(links[0]);
    if (outlet->is_limiter && connection->hops > 1 && links[1]->byte_time > links[0]->byte_time)
        outlet = queue_of(links[1]);
    sender->outlet = outlet->is_fatpipe ? NULL : outlet;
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

/* The sender may be gone afterwards. */
static void deliver(packet_t *packet)
{
    transfer_t *transfer = packet->transfer;
    pool_give(&packet->model->packet_pool, packet);
    if (transfer)
        transfer_arrive(transfer);
}

static void start_sender(sender_t *sender);

static void free_window(sender_t *sender, int64_t bytes)
{
    sender->window_left += bytes;
    if (sender->is_stalled) {
        sender->is_stalled = false;
        start_sender(sender);
    }
}

/* In place of `arrive`, for the last packet of a transfer if it is plain. */
void packet_arrive_whole(void *argument)
{
    transfer_t *transfer = argument;
    free_window(sender_of(transfer->connection), transfer->last_packet_bytes);
    transfer_arrive(transfer);
}

static void arrive(void *argument)
{
    packet_t *packet = argument;
    sender_t *sender = packet->sender;
    free_window(sender, packet->bytes);
    if (G_LIKELY(!sender->reorders)) {
        deliver(packet);
        return;
    }
    packet->hop++;
    for (packet_t *oldest = sender->oldest, *next; oldest && oldest->hop > oldest->hops; oldest = next) {
        next = sender->oldest = oldest->next;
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
    link_t *link = link_find(view->network, wiring_way_link(view->wiring, way));
    const queue_t *queue = queue_of(link);
    simtime_t now = view->network->events->now, reached = time_after(now, time_of(lead));
    simtime_t start =
        MAX(reached, time_after(MAX(now, queue->free_at), time_of((double)queue->coming * link->byte_time)));
    if (G_UNLIKELY(link->varying))
        return (double)(link_sent_at(link, start, view->bytes) - reached + link_latency_at(link, start));
    return (double)(start - reached + link->latency) + (double)view->bytes * link->byte_time;
}

static void choose_route(packet_t *packet)
{
    const sender_t *sender = packet->sender;
    packet_model_t *model = packet->model;
    network_t *network = &model->network;
    /* Where links differ, even an idle route may not be the quickest. */
    bool is_quickest = !network->is_uneven;
    for (int hop = 1; is_quickest && hop < sender->connection.hops - 1; hop++)
        is_quickest = queue_of(sender->connection.links[hop])->free_at <= network->events->now &&
                      queue_of(sender->connection.links[hop])->coming == 0;
    if (is_quickest)
        return;
    model->random = model->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    view_t view = {
        .traffic = {delay_on, model->random ^ model->random >> 32},
        .network = network,
        .wiring = topology_platform(network->topology)->wiring,
        .bytes = packet->bytes,
    };
    route_t route = topology_adaptive_route(network->topology, network->terminal_of[sender->connection.ends.source],
                                            network->terminal_of[sender->connection.ends.destination], &view.traffic);
    for (int hop = 0; hop < route.count; hop++)
        packet->own_links[hop] = link_find(network, route.links[hop]);
    packet->links = packet->own_links;
    packet->hops = route.count;
}

/* Packets that choose at the same time must see each other, or all would take the same idle link. */
static void adapt(packet_t *packet, int hop)
{
    if (hop > 1)
        queue_of(packet->links[hop])->coming -= packet->bytes;
    if (hop != 1)
        return;
    choose_route(packet);
    for (int later = 2; later < packet->hops; later++)
        queue_of(packet->links[later])->coming += packet->bytes;
}

/* Books the link for a packet that reaches it now. Returns when it begins, and gives when it ends. */
static inline simtime_t occupy(queue_t *queue, const packet_t *packet, simtime_t *end_p)
{
    const link_t *link = &queue->link;
    const network_t *network = &packet->model->network;
    simtime_t start = queue_cut_time(queue, network, packet->sender);
    if (G_UNLIKELY(start != SIMTIME_NEVER)) {
        *end_p = sent_at(link, packet, start);
        queue_cut_in(queue, start, *end_p);
        return start;
    }
    start = MAX(network->events->now, queue->free_at);
    queue->ends_in_bulk = packet->bytes > network->config.packet_bytes && !link->varying;
    if (queue->ends_in_bulk) {
        queue->bulk_reached = network->events->now;
        queue->bulk_start = start;
    }
    *end_p = queue->free_at = sent_at(link, packet, start);
    return start;
}

static void prepare_cross(void *argument)
{
    const packet_t *packet = argument;
    prefetch(packet->links[packet->hop], CACHE_LINE_BYTES);
}

static void prepare_arrive(void *argument)
{
    prefetch(&((const packet_t *)argument)->sender->window_left, 1);
}

/* The packet's head is at its next link. */
static void cross(void *argument)
{
    packet_t *packet = argument;
    sender_t *sender = packet->sender;
    events_t *events = packet->model->network.events;
    int hop = packet->hop++;
    if (G_UNLIKELY(packet->model->adapts))
        adapt(packet, hop);
    link_t *link = packet->links[hop];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a route has a link for each hop */
    link->bytes[packet->is_background] += packet->bytes;

    simtime_t head = events->now;
    simtime_t tail = packet->tail, was_free_at = queue_of(link)->free_at;
    if (G_LIKELY(!queue_of(link)->is_fatpipe)) {
        head = occupy(queue_of(link), packet, &tail);
    } else if (hop == sender->pipe_hop) {
        head = MAX(head, sender->pipe_free_at);
        tail = sender->pipe_free_at = sent_at(link, packet, head);
    }
    const network_t *network = &packet->model->network;
    chain_t chain = EMPTY_CHAIN;
    if (events->chains)
        chain = chain_cross(network, &(crossing_t){packet->source, link, was_free_at, head, tail});
    tail = MAX(tail, packet->tail);
    if (hop == 0 && packet->transfer && packet->transfer->on_sent)
        events_schedule_after(events, tail, transfer_sent, packet->transfer, NULL, link->last_user);

    simtime_t latency = G_UNLIKELY(link->varying) ? link_latency_at(link, head) : link->latency;
    packet->tail = time_after(tail, latency);
    bool is_there = packet->hop == packet->hops;
    simtime_t reached = !is_there ? time_after(head, latency)
                                  : time_after(packet->tail, packet->is_plain ? 0 : sender->connection.distance);
    if (is_there && events->chains)
        chain = chain_send(network, chain, tail, packet->source, packet->links, packet->hops);
    chain = chain_on_link(network, chain, reached, packet->source, link, ACTIVITY_LATENCY);
    if (!is_there) {
        events_schedule_after(events, reached, cross, packet, prepare_cross, chain);
    } else if (packet->is_plain && packet->transfer) {
        events_schedule_after(events, reached, packet_arrive_whole, packet->transfer, transfer_prepare_arrival, chain);
        pool_give(&packet->model->packet_pool, packet);
    } else {
        events_schedule_after(events, reached, arrive, packet, prepare_arrive, chain);
    }
}

static int64_t next_packet_bytes(const sender_t *sender)
{
    const network_config_t *config = &sender->connection.network->config;
    int64_t bytes = sender->bytes;
    if (bytes / BULK_PACKETS / 2 < config->packet_bytes)
        return MIN(bytes - sender->offset, config->packet_bytes);
    int64_t packets = MIN(bytes / BULK_PACKETS, largest_packet(model_of(sender))) / config->packet_bytes;
    /* The last packet is an ordinary one, so that it pays for all that cut in. */
    int64_t most = (bytes - sender->offset - 1) / config->packet_bytes;
    return most ? CLAMP(MIN(packets, most), 1, INT16_MAX) * config->packet_bytes : bytes - sender->offset;
}

/* Sends a packet if the window allows. True if the sender then has another ready. */
static bool inject(sender_t *sender)
{
    network_t *network = sender->connection.network;
    int64_t bytes = next_packet_bytes(sender);
    if (bytes > sender->window_left) {
        sender->is_stalled = true;
        return false;
    }
    bool is_last = sender->offset + bytes == sender->bytes;
    packet_t *packet = pool_take(&model_of(sender)->packet_pool);
    *packet = (packet_t){.model = model_of(sender),
                         .sender = sender,
                         .transfer = is_last ? sender->connection.first : NULL,
                         .tail = network->events->now,
                         .offset = sender->offset,
                         .bytes = bytes,
                         .links = sender->connection.hops > INLINE_HOPS ? sender->connection.links : packet->own_links,
                         .hops = sender->connection.hops,
                         .source = sender->connection.ends.source,
                         .is_background = sender->connection.is_background,
                         .is_plain = !sender->reorders && !sender->connection.distance};
    memcpy(packet->own_links, sender->connection.inline_links, sizeof sender->connection.inline_links);
    if (is_last)
        sender->connection.first->last_packet_bytes = bytes;
    if (G_UNLIKELY(sender->reorders)) {
        *(sender->oldest ? &sender->newest->next : &sender->oldest) = packet;
        sender->newest = packet;
    }
    sender->window_left -= bytes;
    sender->offset = is_last ? 0 : sender->offset + bytes;
    /* A large packet stands for several turns. */
    if (bytes > network->config.packet_bytes) {
        sender->turns_to_skip = (int16_t)((bytes - 1) / network->config.packet_bytes);
        sender->has_sent_bulk = true;
    }
    if (sender->outlet)
        sender->outlet->port.free_at =
            sent_at(&sender->outlet->link, packet, MAX(network->events->now, sender->outlet->port.free_at));
    cross(packet);
    if (!is_last)
        return true;
    if (!connection_next(&sender->connection))
        return false;
    sender->bytes = sender->connection.first->bytes;
    return true;
}

static void join(port_t *port, sender_t *sender)
{
    bool is_request = sender->connection.stream != STREAM_REPLIES;
    sender_t *before = port->first ? port->last : NULL;
    if (is_request && sender->bytes <= SMALL_REQUEST_BYTES)
        before = port->last_request;
    sender_t **place = before ? &before->next_at_port : &port->first;
    sender->next_at_port = *place;
    *place = sender;
    if (!sender->next_at_port)
        port->last = sender;
    if (is_request)
        port->last_request = sender;
}

static void prepare_serve(void *argument)
{
    prefetch(((const port_t *)argument)->first, sizeof(sender_t));
}

static void serve(void *argument);

static void schedule_serve(const sender_t *sender, port_t *port)
{
    const network_t *network = sender->connection.network;
    const link_t *link = &sender->outlet->link;
    chain_t chain = link->last_user != EMPTY_CHAIN ? link->last_user : network->events->chain;
    chain = chain_on_link(network, chain, port->free_at, sender->connection.ends.source, link, ACTIVITY_LINK_BACKLOG);
    events_schedule_after(network->events, port->free_at, serve, port, prepare_serve, chain);
}

/* The port has finished a packet. This event is pending exactly when the port has senders. */
static void serve(void *argument)
{
    port_t *port = argument;
    events_t *events = port->first->connection.network->events;
    while (port->first && port->free_at <= events->now) {
        sender_t *sender = port->first;
        port->first = sender->next_at_port;
        if (sender == port->last_request)
            port->last_request = NULL;
        if (sender->turns_to_skip > 0 && port->first) {
            sender->turns_to_skip--;
            join(port, sender);
        } else if (inject(sender)) {
            join(port, sender);
        }
    }
    if (!port->first)
        return;
    prepare_serve(port);
    schedule_serve(port->first, port);
}

/* With no more than one other sender at the port, its turn would come after that one's next ordinary packet. */
static bool may_cut_in(const sender_t *sender)
{
    const queue_t *outlet = sender->outlet;
    return queue_cut_time(outlet, sender->connection.network, sender) != SIMTIME_NEVER &&
           outlet->cut_free_at <= sender->connection.network->events->now &&
           (!outlet->port.first || outlet->port.first == outlet->port.last) &&
           next_packet_bytes(sender) <= sender->connection.network->config.packet_bytes;
}

static void start_sender(sender_t *sender)
{
    if (!sender->outlet) {
        while (inject(sender))
            continue;
        return;
    }
    events_t *events = sender->connection.network->events;
    port_t *port = &sender->outlet->port;
    bool is_turn = !port->first && port->free_at <= events->now;
    if ((is_turn || may_cut_in(sender)) && !inject(sender))
        return;
    if (!port->first)
        schedule_serve(sender, port);
    join(port, sender);
}

void packet_start(connection_t *connection)
{
    sender_of(connection)->bytes = connection->first->bytes;
    start_sender(sender_of(connection));
}

const model_ops_t packet_model_ops = {
    .network_bytes = sizeof(packet_model_t),
    .link_bytes = sizeof(queue_t),
    .connection_bytes = sizeof(sender_t),
    .can_adapt = true,
    .open = open_model,
    .close = close_model,
    .init_link = init_link,
    .init_connection = init_connection,
    .start = packet_start,
    .send_alone = packet_send_alone,
    .adopt = packet_adopt,
    .queued_bytes = queued_bytes,
};
