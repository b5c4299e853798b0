/* Passive-target locks. lock.c has the calls, and lock_queue.c and lock_atomic.c the two ways to take a lock. */
#ifndef RMASIM_RMA_LOCK_H
#define RMASIM_RMA_LOCK_H

#include "rma/parcel.h"

/* Starts to take the lock for that peer. Its operations are held until then. */
void lock_peer(peer_t *peer, bool exclusive);

/* At the origin, for every lock that is granted. `target` is NULL for the leader's word. */
void lock_granted(part_t *origin, part_t *target, const delays_t *delays);

/* Says who holds that part's lock. */
void lock_explain_wait(const part_t *target, GString *text);

/* At the target. */
void lock_queue_enter(parcel_t *request);
void lock_queue_release(part_t *target, bool exclusive);

/* At the origin. A release is not waited for. */
void lock_atomic_take(part_t *origin, part_t *target, bool exclusive);
void lock_atomic_release(part_t *origin, part_t *target, bool exclusive);
void lock_atomic_take_all(part_t *origin);
void lock_atomic_release_all(part_t *origin);

/* Each of these makes an answer due. */
void lock_atomic_take_accumulate_lock(part_t *origin, part_t *target);
void lock_atomic_release_accumulate_lock(part_t *origin, part_t *target);

/* Tells the observers how many wait for that part's lock. */
void lock_report_queue(const part_t *target, int length);

#endif
