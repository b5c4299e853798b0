/* Any message of a window that is not a single operation: a request, a fragment of operations, or both at once. */
#ifndef RMASIM_RMA_PARCEL_H
#define RMASIM_RMA_PARCEL_H

#include "engine/message.h"
#include "rma/peer.h"

/* What the target does after the parcel's operations, and after all that were launched before it. */
typedef enum {
    CLOSE_NOTHING,
    CLOSE_FLUSH,   /* answers */
    CLOSE_UNLOCK,  /* releases the lock, and answers */
    CLOSE_COMPLETE /* counts the origin's access epoch as over */
} closing_t;

struct parcel {
    message_t message;
    GList link; /* among a lock's waiters */
    part_t *origin, *target;
    peer_t *peer; /* NULL if it neither carries nor covers operations */
    bool locks, exclusive;
    closing_t closing;
    operation_list_t operations;
    int64_t after;    /* the count of the peer's operations that must be applied before it closes */
    int64_t confirms; /* how many of the peer's pending its answer ends */
    int64_t bytes;

    /* For the operand of PATH_EXCHANGE. */
    simtime_t reduction_time;
    bool in_fence_epoch;

    /* For atomic locks. */
    lock_word_t *word;
    int claim;
    bool succeeded, counted;
    int failures;      /* in a row, with no release between them */
    uint32_t releases; /* of the word, when it last failed */
    simtime_t since;   /* of its first attempt, or of its place in a queue */
};

/* It keeps the window alive: a release that nobody waits for may arrive after MPI_Win_free. */
parcel_t *parcel_new(part_t *origin, part_t *target);
void parcel_free(parcel_t *parcel);

/* Sends it to the target's software. */
void parcel_send(parcel_t *parcel, int64_t bytes);

/* At the target, once it has the lock that it asks for: applies its operations, and closes. */
void parcel_open(parcel_t *parcel);

/* Closes the parcels that came before operations which have now been applied. The last of those has `delays`. */
void parcel_resume_early(peer_t *peer, const delays_t *delays);

/* A handler for an answer that the command waits for. */
void parcel_end_due(message_t *message);

#endif
