/* A lock protocol: how an origin gets a target's lock, and gives it back.
 *
 * A protocol is a lock_ops_t in a file of its own, and a row of LOCK_PROTOCOLS in profile/protocols.h. It may send
 * control messages of its own, as lock_atomic.c does. Or it sends synchronization messages, and only decides at the
 * target who is next, as lock_queue.c does. */
#ifndef RMASIM_RMA_LOCK_PROTOCOL_H
#define RMASIM_RMA_LOCK_PROTOCOL_H

#include "rma/sync.h"

struct lock_ops {
    /* The window's lock_state. Its size is known by then, but its parts are not. */
    void *(*new_state)(const window_t *window);
    void (*free_state)(void *state);

    /* At the origin. A request ends in lock_granted. The unlock call waits for any answer that a release makes due. */
    void (*request)(part_t *origin, part_t *target, bool exclusive);
    void (*release)(part_t *origin, part_t *target, bool exclusive);
    /* Likewise for the whole window at once. Only a protocol that profile_check allows with lock.all=leader has them.
     */
    void (*request_all)(part_t *origin);
    void (*release_all)(part_t *origin);

    /* At the target, for synchronization messages; NULL if it sends none. A request is granted by sync_serve. Until
     * then its message's `next` is the protocol's. */
    void (*serve_request)(sync_message_t *request);
    void (*serve_release)(part_t *target, bool exclusive);

    /* For the report of a deadlock: whether a request for a shared lock may be stuck there. */
    bool (*keeps_readers_out)(const part_t *target);

    /* The lock call does not wait for a grant from another host. */
    bool is_lazy;
    /* These two go in synchronization messages in place of `request` and `release`: a request to another host with the
     * first operations, and under rma.completion=flush the unlock with the last ones. The first needs `is_lazy`. */
    bool piggybacks_request, piggybacks_unlock;
};

#define DECLARE_PROTOCOL(constant, word, table) extern const lock_ops_t table;
LOCK_PROTOCOLS(DECLARE_PROTOCOL)
#undef DECLARE_PROTOCOL

/* At the origin, for every lock that is granted. `target` is NULL after request_all. */
void lock_granted(part_t *origin, part_t *target, const delays_t *delays);

/* Tells the observers how many wait for that part's lock. */
void lock_report_queue(const part_t *target, int length);

#endif
