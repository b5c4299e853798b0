/* An accumulate that the origin works out itself, inside the call. Only the target's NIC takes part.
 *
 *   combined at the origin                   replace, no-op, or a single atomic that fetches
 *   O <-- take T's accumulate lock --> T     O <-- take T's accumulate lock --> T
 *   O <------------ get -------------> T     O <---- operation, release ------> T
 *   O combines
 *   O <------------ put -------------> T
 *   O <---------- release -----------> T
 *
 * An exclusive lock saves the accumulate lock, unless accumulate.lock=always. A get_accumulate reads its result beside
 * the copy to combine. The engine applies the whole operation when its last data message arrives, so it is atomic in
 * any case. */
#include "engine/host_costs.h"
#include "rma/operation.h"
#include "rma/spinlock.h"

/* The accumulate lock is a spinlock under any lock.protocol. */
static claim_t claim_on(part_t *target)
{
    window_t *window = target->window;
    if (!window->accumulate_locks)
        window->accumulate_locks = g_new0(spinlock_t, window->size);
    return (claim_t){&window->accumulate_locks[target->membership.rank], target, CLAIM_EXCLUSIVE};
}

static bool needs_lock(const peer_t *peer)
{
    return peer->origin->window->job->profile->accumulate_lock == ACCUMULATE_LOCK_ALWAYS ||
           !(peer->locked && peer->exclusive);
}

static bool is_single_atomic(const operation_t *operation)
{
    return command_has(operation->kind, TRAIT_ONE_ELEMENT) && operation_suits_atomics(operation);
}

static bool is_combined_here(const operation_t *operation)
{
    return operation_combines(operation) && !is_single_atomic(operation);
}

static void acknowledged(message_t *message)
{
    actor_end_due(message->to, message->thread);
    operation_deliver((operation_t *)message);
    operation_complete((operation_t *)message);
}

static void apply(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    operation_land(operation);
    message_answer(message, is_combined_here(operation) ? 0 : operation_result_bytes(operation), acknowledged);
}

/* From here on the operation may be gone, so the subject is its peer. */
static bool send_operation(actor_t *actor)
{
    operation_t *operation = actor->subject;
    actor->due++;
    actor->subject = operation->peer;
    message_post(&operation->message, operation_operand_bytes(operation),
                 is_single_atomic(operation) ? BY_ATOMICS : BY_NIC, apply);
    return true;
}

static bool release_lock(actor_t *actor)
{
    peer_t *peer = actor->subject;
    if (needs_lock(peer))
        spinlock_release_awaited(peer->origin, claim_on(peer->target));
    peer->users--;
    peer_free_if_idle(peer);
    return true;
}

static bool combine(actor_t *actor)
{
    const operation_t *operation = actor->subject;
    actor_charge_memory(actor, operation->bytes, TRAFFIC_REDUCTION, operation_reduction_time(operation));
    return true;
}

static bool get_old_values(actor_t *actor)
{
    static const step_t combining[] = {actor_await_due, combine,      rdma_look_up,    send_operation,
                                       actor_await_due, release_lock, actor_await_due, NULL};
    const operation_t *operation = actor->subject;
    if (!is_combined_here(operation))
        return true;
    if (operation_fetches(operation))
        rdma_read(operation->peer, operation->bytes);
    rdma_read(operation->peer, operation->bytes);
    return actor_branch(actor, combining);
}

static void outcome_arrives(message_t *message)
{
    attempt_t *attempt = (attempt_t *)message;
    if (attempt->succeeded)
        rma_control_end_due(message);
    else
        spinlock_retry(attempt, attempt->claim);
}

static bool take_lock(actor_t *actor)
{
    peer_t *peer = ((operation_t *)actor->subject)->peer;
    peer->users++;
    if (needs_lock(peer)) {
        actor->due++;
        spinlock_try(RMA_CONTROL_NEW(attempt_t, peer->origin, peer->target), claim_on(peer->target), outcome_arrives);
    }
    return true;
}

const step_t origin_accumulate_steps[] = {take_lock,      actor_await_due, rdma_look_up,    get_old_values,
                                          send_operation, release_lock,    actor_await_due, NULL};
