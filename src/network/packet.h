/* What the two files of the packet model share. packet.c describes the model. */
#ifndef RMASIM_NETWORK_PACKET_H
#define RMASIM_NETWORK_PACKET_H

#include "network/chain.h"

typedef struct sender sender_t;

typedef struct {
    network_t network;
    bool adapts;
    const link_t *first_link;
    bool has_odd_links; /* not all that are in use so far are ordinary, and like the first */
    uint64_t random;
    pool_t packet_pool;
} packet_model_t;

/* Where senders take turns: one for each link by which routes leave their hosts. */
typedef struct {
    sender_t *first, *last;
    sender_t *last_request; /* NULL, or the last of them that sends no replies */
    simtime_t free_at;
} port_t;

/* A link with its queue. What every packet reads comes first, in one cache line. */
typedef struct {
    link_t link;
    simtime_t free_at;
    bool is_fatpipe, is_limiter;
    bool is_ordinary;  /* it is neither, and does not vary */
    bool ends_in_bulk; /* its last packet is a large one, which small ones may cut into */
    int64_t coming;    /* under adaptive routing: the bytes that have chosen it, and are not there yet */
    simtime_t bulk_reached, bulk_start, cut_free_at;
    port_t port;
} queue_t;

struct sender {
    connection_t connection;
    int64_t window_left;
    bool is_stalled; /* by that window */
    bool reorders;   /* its packets may overtake each other */
    bool has_sent_bulk;
    int16_t turns_to_skip;
    int32_t pipe_hop;       /* the narrowest FATPIPE, or -1 */
    simtime_t pipe_free_at; /* nobody contends for a FATPIPE, so the sender itself says when it is free */
    queue_t *outlet;        /* at whose port it takes turns, or NULL */
    sender_t *next_at_port;
    int64_t bytes, offset;          /* of the first transfer, once it may start; in it */
    struct packet *oldest, *newest; /* if it reorders: those in flight, in the order in which they left */
};

static inline queue_t *queue_of(link_t *link)
{
    return (queue_t *)link;
}

static inline sender_t *sender_of(connection_t *connection)
{
    return (sender_t *)connection;
}

/* When an ordinary packet that reaches the link now can begin, if that is inside a bulk packet; else SIMTIME_NEVER. It
 * follows the parts that have reached the link. `sender` may be NULL. */
static inline simtime_t queue_cut_time(const queue_t *queue, const network_t *network, const sender_t *sender)
{
    if (G_LIKELY(!queue->ends_in_bulk) || (sender && sender->has_sent_bulk))
        return SIMTIME_NEVER;
    simtime_t part = MAX(1, time_of((double)network->config.packet_bytes * queue->link.byte_time));
    simtime_t passed = network->events->now - queue->bulk_reached;
    simtime_t start = MAX(queue->cut_free_at, queue->bulk_start + passed - passed % part + part);
    return start < queue->free_at ? start : SIMTIME_NEVER;
}

static inline void queue_cut_in(queue_t *queue, simtime_t start, simtime_t end)
{
    queue->cut_free_at = end;
    queue->bulk_start = time_after(queue->bulk_start, end - start);
    queue->free_at = time_after(queue->free_at, end - start);
}

/* packet.c. The second is the arrival of a transfer's last packet, of `last_packet_bytes`. */
void packet_start(connection_t *connection);
void packet_arrive_whole(void *transfer);

/* packet_alone.c */
bool packet_send_alone(network_t *network, transfer_t *transfer);
void packet_adopt(connection_t *connection, const transfer_t *transfer);

#endif
