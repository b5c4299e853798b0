/* A control message is any message of a window that is not a single operation's own. Each kind has a struct that begins
 * with a control_t, in the file that sends it. */
#ifndef RMASIM_RMA_CONTROL_H
#define RMASIM_RMA_CONTROL_H

#include "engine/message.h"
#include "rma/peer.h"

typedef struct {
    message_t message;
    part_t *origin, *target;
    peer_t *peer; /* NULL, or the peer of which it is a user */
} control_t;

/* All kinds share one pool. */
enum { CONTROL_MOST_BYTES = sizeof(control_t) + 96 };

/* A message of that type, whose own fields are zero. It keeps the window alive: a release that nobody waits for may
 * arrive after MPI_Win_free. */
#define CONTROL_NEW(type, origin, target) \
    (G_STATIC_ASSERT_EXPR(sizeof(type) <= CONTROL_MOST_BYTES), (type *)control_new(sizeof(type), origin, target))
control_t *control_new(size_t bytes, part_t *origin, part_t *target);
void control_free(control_t *control);

/* Handlers that free it: for a message that has no effect, and for an answer that the command waits for. */
void control_discard(message_t *message);
void control_end_due(message_t *message);

#endif
