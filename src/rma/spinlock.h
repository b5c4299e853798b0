/* A spinlock is a word that origins update by remote atomics. There is no queue and no fairness, and the CPU of the
 * word's home takes no part. The atomic lock protocol is made of these, and so is the accumulate lock.
 *
 *   O -- fetch-and-add, or compare-and-swap --> home's NIC
 *   O <------------- old value ---------------- home's NIC    on failure: undo the add, pause, and try again
 *   O -- add --> home's NIC                                   the release
 *
 * A claim is what an origin wants of one word. An attempt is the message that goes to and fro until it has that. */
#ifndef RMASIM_RMA_SPINLOCK_H
#define RMASIM_RMA_SPINLOCK_H

#include "rma/control.h"

/* It is free when zeroed. */
struct spinlock {
    int readers, writers;
    uint32_t releases;
    int released_by;   /* a world rank */
    bool is_contended; /* an attempt has failed on it */
    GQueue parked;     /* attempts that have failed for long, and wait here for the next release */
};

typedef enum {
    CLAIM_SHARED,
    CLAIM_EXCLUSIVE,
    CLAIM_INTENT /* shares with others of its kind, and keeps readers out */
} claim_kind_t;

typedef struct {
    spinlock_t *lock;
    part_t *home;
    claim_kind_t kind;
} claim_t;

typedef struct {
    rma_control_t control;
    claim_t claim;
    bool succeeded;

    /* spinlock.c's own. */
    bool has_failed;
    uint8_t retries;   /* up to STEADY_RETRIES */
    uint8_t failures;  /* in a row, with no release between them */
    uint32_t releases; /* of the word, when it last failed */
    simtime_t since;   /* of its first try */
    simtime_t tried;   /* when its latest try began */
    message_handler_t on_outcome;
    GList link; /* among the parked */
} attempt_t;

/* Sends a new attempt. After each try `on_outcome` runs at the origin, and frees it or calls one of the next two. */
void spinlock_try(attempt_t *attempt, claim_t claim, message_handler_t on_outcome);
/* After a success: goes on to another claim. */
void spinlock_try_next(attempt_t *attempt, claim_t claim);
/* After a failure: undoes it, pauses for lock.backoff, and tries this claim. */
void spinlock_retry(attempt_t *attempt, claim_t claim);

/* Only the second makes an answer due. */
void spinlock_release(part_t *origin, claim_t claim);
void spinlock_release_awaited(part_t *origin, claim_t claim);

#endif
