/* An accumulate that the origin works out itself, inside the call. Only the target's NIC takes part.
 *
 *   O <-- compare-and-swap on T's accumulate lock --> T    until it succeeds; not under an exclusive lock
 *   O <-- get --> T                                        not for a plain replace
 *   O combines
 *   O <-- put --> T                                        not for a no-op
 *   O <-- release --> T                                    if it took the lock
 *
 * The engine applies the whole operation when its last data message arrives, so it is atomic in any case. */
#include "rma/lock.h"
#include "rma/operation.h"
#include "rma/parcel.h"

static bool needs_lock(const peer_t *peer)
{
    return !(peer->locked && peer->exclusive);
}

static bool take_lock(actor_t *actor)
{
    peer_t *peer = ((operation_t *)actor->subject)->peer;
    peer->users++;
    if (needs_lock(peer))
        lock_atomic_take_accumulate_lock(peer->origin, peer->target);
    return true;
}

static void read_old_values(message_t *message)
{
    message_answer(message, ((parcel_t *)message)->bytes, parcel_end_due);
}

static bool get_old_values(actor_t *actor)
{
    const operation_t *operation = actor->subject;
    const peer_t *peer = operation->peer;
    actor_charge(actor, profile_time_at(actor->job->profile->rma_register_bandwidth, operation->bytes));
    if (operation->reduction == REDUCE_NO_OP ||
        (operation->reduction == REDUCE_REPLACE && !operation_fetches(operation)))
        return true;
    parcel_t *parcel = parcel_new(peer->origin, peer->target);
    parcel->bytes = operation->bytes;
    actor->due++;
    message_post(&parcel->message, 0, BY_NIC, read_old_values);
    return true;
}

static void acknowledged(message_t *message)
{
    message->to->due--;
    operation_deliver((operation_t *)message);
    operation_complete((operation_t *)message);
}

static void apply(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    operation_land(operation);
    message_answer(message, operation->reduction == REDUCE_NO_OP ? operation->bytes : 0, acknowledged);
}

static bool put_new_values(actor_t *actor)
{
    operation_t *operation = actor->subject;
    operation_charge_reduction(operation, actor);
    actor->due++;
    actor->subject = operation->peer;
    message_post(&operation->message, operation->reduction == REDUCE_NO_OP ? 0 : operation->bytes, BY_NIC, apply);
    return true;
}

static bool release_lock(actor_t *actor)
{
    peer_t *peer = actor->subject;
    if (needs_lock(peer))
        lock_atomic_release_accumulate_lock(peer->origin, peer->target);
    peer->users--;
    peer_settle(peer);
    return true;
}

const step_t origin_accumulate_steps[] = {take_lock,       actor_await_due, get_old_values,
                                          actor_await_due, put_new_values,  actor_await_due,
                                          release_lock,    actor_await_due, NULL};
