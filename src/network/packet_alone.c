/* The packet model's shortcut for a transfer that goes alone, as fabric.h says. It is its own packet, and has the
 * events that it would have in packet.c, in the same order. One packet never fills a window, so it needs none. */
#include "network/packet.h"

enum { LONG_WAIT = SIMTIME_US };

static void arrive(void *argument)
{
    transfer_t *transfer = argument;
    if (transfer->connection) {
        transfer->last_packet_bytes = transfer->bytes;
        packet_arrive_whole(transfer);
        return;
    }
    pairs_remove(&transfer->network->alone[transfer->stream], &transfer->ends);
    network_count_arrival(transfer->network, transfer);
    transfer->on_arrival(transfer);
}

static inline simtime_t time_on(const transfer_t *transfer, const link_t *link)
{
    return time_of((double)transfer->bytes * link->byte_time);
}

/* These two are for a head that reaches the link now, and return when it begins on it. */
static inline simtime_t take_turn(queue_t *queue, simtime_t now, simtime_t duration)
{
    simtime_t start = MAX(now, queue->free_at);
    queue->free_at = time_after(start, duration);
    return start;
}

static inline simtime_t follow_bulk(const transfer_t *transfer, queue_t *queue, simtime_t duration)
{
    simtime_t start = queue_cut_time(queue, transfer->network, sender_of(transfer->connection));
    if (start != SIMTIME_NEVER) {
        queue_cut_in(queue, start, time_after(start, duration));
        return start;
    }
    queue->ends_in_bulk = false;
    return take_turn(queue, transfer->network->events->now, duration);
}

/* When a packet begins on a link, and why. */
typedef struct {
    simtime_t time;
    chain_t chain;
} head_t;

/* Books the link. Returns when its head goes on, and moves its tail to when that does. */
static inline __attribute__((always_inline)) head_t occupy(transfer_t *transfer, queue_t *queue, simtime_t duration)
{
    simtime_t was_free_at = queue->free_at;
    simtime_t start = G_UNLIKELY(queue->ends_in_bulk) ? follow_bulk(transfer, queue, duration)
                                                      : take_turn(queue, transfer->network->events->now, duration);
    queue->link.bytes[transfer->is_background] += transfer->bytes;
    transfer->tail = MAX(transfer->tail, time_after(start, duration));
    if (!transfer->network->events->chains)
        return (head_t){start, EMPTY_CHAIN};
    crossing_t crossing = {transfer->ends.source, &queue->link, was_free_at, start, time_after(start, duration)};
    return (head_t){start, chain_cross(transfer->network, &crossing)};
}

static void prepare_link(void *argument)
{
    const transfer_t *transfer = argument;
    prefetch(transfer->links[transfer->hop], transfer->hop ? CACHE_LINE_BYTES : sizeof(queue_t));
}

static __attribute__((noinline)) transfer_t *offer_to_shrink(transfer_t *transfer)
{
    network_t *network = transfer->network;
    if (!network->config.shrink || transfer->connection || transfer->on_sent)
        return transfer;
    pairs_t *alone = &network->alone[transfer->stream];
    pairs_remove(alone, &transfer->ends);
    transfer = network->config.shrink(transfer);
    pairs_add(alone, &transfer->ends);
    return transfer;
}

static void cross(void *argument);

/* A route of one link ends inside network_send, whose caller must still have its transfer afterwards. */
static inline void leave(transfer_t *transfer, const link_t *link, head_t head)
{
    network_t *network = transfer->network;
    int source = transfer->ends.source;
    simtime_t sent = transfer->tail;
    transfer->tail = time_after(sent, link->latency);
    if (++transfer->hop < transfer->hops) {
        simtime_t reached = time_after(head.time, link->latency);
        events_schedule_after(network->events, reached, cross, transfer, prepare_link,
                              chain_on_link(network, head.chain, reached, source, link, ACTIVITY_LATENCY));
        return;
    }
    chain_t chain = EMPTY_CHAIN;
    if (network->events->chains)
        chain = chain_on_link(network, chain_send(network, head.chain, sent, source, transfer->links, transfer->hops),
                              transfer->tail, source, link, ACTIVITY_LATENCY);
    if (G_UNLIKELY(transfer->tail - transfer->queued > LONG_WAIT) && transfer->hops > 1)
        transfer = offer_to_shrink(transfer);
    events_schedule_after(network->events, transfer->tail, arrive, transfer, transfer_prepare_arrival, chain);
}

static void cross(void *argument)
{
    transfer_t *transfer = argument;
    link_t *link = transfer->links[transfer->hop];
    leave(transfer, link, occupy(transfer, queue_of(link), time_on(transfer, link)));
}

/* The NIC is ready for it. */
static void start(void *argument)
{
    transfer_t *transfer = argument;
    events_t *events = transfer->network->events;
    queue_t *outlet = queue_of(transfer->links[0]);
    if (transfer->connection || outlet->port.first || outlet->port.free_at > events->now) {
        packet_start(transfer->connection ? transfer->connection : connection_adopt(transfer));
        return;
    }
    simtime_t duration = time_on(transfer, &outlet->link);
    outlet->port.free_at = time_after(events->now, duration);
    transfer->tail = events->now;
    head_t head = occupy(transfer, outlet, duration);
    if (transfer->on_sent)
        events_schedule_after(events, transfer->tail, transfer_sent, transfer, NULL, outlet->link.last_user);
    leave(transfer, &outlet->link, head);
}

/* SIMTIME_NEVER if one of its links is not ordinary. Where all are alike, none need be in the cache yet. */
static inline simtime_t time_when_idle(const packet_model_t *model, const transfer_t *transfer)
{
    if (G_LIKELY(!model->has_odd_links && model->first_link->latency < SIMTIME_LIMIT / INLINE_HOPS))
        return transfer->hops * model->first_link->latency + time_on(transfer, model->first_link);
    simtime_t latency = 0, longest = 0;
    for (int hop = 0; hop < transfer->hops; hop++) {
        link_t *link = transfer->links[hop];
        if (!queue_of(link)->is_ordinary)
            return SIMTIME_NEVER;
        latency = time_after(latency, link->latency);
        longest = MAX(longest, time_on(transfer, link));
    }
    return latency + longest;
}

bool packet_send_alone(network_t *network, transfer_t *transfer)
{
    int from = network->host_of[transfer->ends.source], to = network->host_of[transfer->ends.destination];
    route_t route;
    if (from == to || transfer->bytes > network->config.packet_bytes ||
        !topology_route(network->topology, network->terminal_of[transfer->ends.source],
                        network->terminal_of[transfer->ends.destination], &route, NULL) ||
        route.count == 0 || route.count > INLINE_HOPS || route.distance)
        return false;
    for (int hop = 0; hop < route.count; hop++)
        transfer->links[hop] = link_find(network, route.links[hop]);
    network->nics[from].outlet = transfer->links[0];
    transfer->hops = route.count;
    simtime_t now = network->events->now, idle_time = time_when_idle((packet_model_t *)network, transfer);
    if (idle_time == SIMTIME_NEVER)
        return false;
    transfer->hop = 0;
    transfer->is_background = network_is_background(network, transfer->ends.source);
    transfer->connection = NULL;
    transfer->network = network;
    transfer->queued = now + idle_time;
    pairs_add(&network->alone[transfer->stream], &transfer->ends);

    simtime_t time = network_book_nic(network, from, transfer->bytes);
    chain_t chain = network->events->chains ? chain_book_nic(network, transfer->ends.source, time) : EMPTY_CHAIN;
    if (time == now)
        start(transfer);
    else
        events_schedule_after(network->events, time, start, transfer, prepare_link, chain);
    return true;
}

void packet_adopt(connection_t *connection, const transfer_t *transfer)
{
    sender_of(connection)->window_left -= transfer->bytes;
}
