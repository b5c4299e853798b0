/* A synchronization message is a control message for the target's software. It has up to three things, which the
 * target does in this order:
 *
 *   | lock request | a fragment of operations | an action: flush, unlock or complete |
 *
 * A request or an action is piggybacked if it shares its message with operations. */
#ifndef RMASIM_RMA_SYNC_H
#define RMASIM_RMA_SYNC_H

#include "rma/control.h"

/* What the target does after the message's operations, and after all that were launched before it. */
typedef enum {
    SYNC_NONE,
    SYNC_FLUSH,   /* answers */
    SYNC_UNLOCK,  /* releases the lock, and answers */
    SYNC_COMPLETE /* counts the origin's access epoch as over */
} sync_action_t;

struct sync_message {
    rma_control_t control; /* without a peer if it neither carries nor covers operations */
    bool locks, exclusive;
    sync_action_t action;
    operation_list_t operations;
    int64_t after;    /* the count of the peer's operations that must be applied before its action */
    int64_t confirms; /* how many of the peer's pending its answer ends */
};

/* `bytes` are those of its operations. */
void sync_send(sync_message_t *sync, int64_t bytes);

/* A lock protocol's `request` and `release`, if the target's software serves it. The release makes an answer due. */
void sync_send_lock(part_t *origin, part_t *target, bool exclusive);
void sync_send_unlock(part_t *origin, part_t *target, bool exclusive);

/* At the target, once it has the lock that it asks for: applies its operations, and does its action. */
void sync_serve(sync_message_t *sync);

/* Goes on with the peer's messages that overtook operations, of which one with `delays` has now been applied. */
void sync_resume_postponed(peer_t *peer, const delays_t *delays);

#endif
