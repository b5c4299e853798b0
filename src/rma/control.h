/* A window's control messages: all that are not a single operation's own. Each kind has a struct that begins with an
 * rma_control_t. */
#ifndef RMASIM_RMA_CONTROL_H
#define RMASIM_RMA_CONTROL_H

#include "engine/message.h"
#include "rma/peer.h"

typedef struct {
    message_t message;
    part_t *origin, *target;
    peer_t *peer; /* NULL, or the peer of which it is a user */
} rma_control_t;

/* Kinds that are too large for the pool of small messages share another. */
enum { RMA_CONTROL_MOST_BYTES = sizeof(rma_control_t) + 96 };

/* A message of that type, whose own fields are zero. It keeps the window alive: a release that nobody waits for may
 * arrive after MPI_Win_free. */
#define RMA_CONTROL_NEW(type, origin, target) \
    (G_STATIC_ASSERT_EXPR(sizeof(type) <= RMA_CONTROL_MOST_BYTES), \
     (type *)rma_control_new(sizeof(type), origin, target))

static inline rma_control_t *rma_control_new(size_t bytes, part_t *origin, part_t *target)
{
    window_t *window = origin->window;
    bool is_large = bytes > SMALL_MESSAGE_BYTES;
    rma_control_t *control = is_large ? job_take(window->job, POOL_RMA_CONTROL, RMA_CONTROL_MOST_BYTES)
                                      : job_take(window->job, POOL_MESSAGE, SMALL_MESSAGE_BYTES);
    memset(&control->message + 1, 0, bytes - sizeof(message_t));
    control->origin = origin;
    control->target = target;
    message_init(&control->message, origin->actor, target->actor);
    control->message.is_large = is_large;
    window->references++;
    return control;
}

void rma_control_free(rma_control_t *control);

/* For the handler of a message that ends its destination's wait. */
void rma_control_charge_signal(const message_t *message);

/* Handlers that free it: for a message that has no effect, and for an answer that the command waits for. */
void rma_control_discard(message_t *message);
void rma_control_end_due(message_t *message);

#endif
