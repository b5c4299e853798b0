/* The messages of an operation. O is the origin, T the target.
 *
 *   PATH_NIC                      PATH_SOFTWARE                     PATH_HANDSHAKE
 *   O -- operand --> T's NIC      O -- operand --> T's software     O -- header --> T's software
 *   O <-- result --  T's NIC      O <-- result --  T's software     O <-- leave --  T's software
 *                                                                   and on as PATH_SOFTWARE
 *
 * The result of a write is an empty acknowledgement. Under rma.completion=flush software sends none: see flush.c.
 * Software announces a result above the eager limit with a handshake of its own. With rma.fragment, operands for
 * software gather in a fragment, which goes when it is full or when the epoch needs it. */
#include "rma/flush.h"
#include "rma/operation.h"
#include "rma/parcel.h"

/* A NIC reads a large get as it sends it. Reading it all on arrival spares the engine a copy of every get in flight. */
enum { STREAMED_GET_BYTES = 4096 };

static const profile_t *profile_of(const operation_t *operation)
{
    return operation->peer->origin->window->job->profile;
}

static int64_t result_bytes(const operation_t *operation)
{
    return operation_fetches(operation) ? operation->bytes : 0;
}

static void count_as_applied(operation_t *operation)
{
    peer_t *peer = operation->peer;
    peer->applied++;
    peer->target->incoming -= operation->in_fence_epoch;
    if (operation->in_fence_epoch)
        actor_note(peer->target->actor, &operation->message.trail, peer->origin->actor->rank);
}

void operation_land(operation_t *operation)
{
    operation_apply(operation);
    count_as_applied(operation);
    if (operation->peer->early)
        parcel_resume_early(operation->peer);
}

static void sent(message_t *message)
{
    operation_complete_locally((operation_t *)message);
}

static void result_arrives(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    if (message->handling == BY_SOFTWARE && result_bytes(operation) <= profile_of(operation)->message_eager_limit)
        message_charge_copy(message->to, result_bytes(operation));
    operation_deliver(operation);
    operation_complete(operation);
}

static void stream_arrives(message_t *message)
{
    operation_copy_through((operation_t *)message);
    operation_complete((operation_t *)message);
}

static void nic_serves(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    const profile_t *profile = profile_of(operation);
    /* Otherwise the epoch may end at the target before the result has arrived. */
    bool origin_drains = profile->rma_completion == COMPLETION_ACK && !operation->in_fence_epoch;
    bool streams = operation->kind == COMMAND_GET && operation->bytes > STREAMED_GET_BYTES && origin_drains;
    if (streams)
        count_as_applied(operation);
    else
        operation_land(operation);
    message_answer(message, result_bytes(operation), streams ? stream_arrives : result_arrives);
}

static void launch_by_nic(operation_t *operation)
{
    message_t *message = &operation->message;
    const profile_t *profile = profile_of(operation);
    bool atomic = operation_accumulates(operation);
    int64_t more_blocks = MAX(operation->target_blocks - 1, 0);
    actor_charge(message->from, profile_time_at(profile->rma_register_bandwidth, operation->bytes) +
                                    profile_time_of(profile->datatype_block, more_blocks));
    message->atomics = atomic ? (int32_t)CLAMP(operation_elements(operation), 1, INT32_MAX) : 0;
    message->on_sent = operation_fetches(operation) ? NULL : sent;
    message_post(message, operation_operand_bytes(operation), atomic ? BY_ATOMICS : BY_NIC, nic_serves);
}

static void send_large_result(message_t *message)
{
    message_answer(message, result_bytes((operation_t *)message), result_arrives);
}

static void allow_large_result(message_t *message)
{
    actor_charge(message->to, profile_of((operation_t *)message)->message_rendezvous_cost);
    message_answer(message, 0, send_large_result);
}

void operation_serve(operation_t *operation)
{
    message_t *message = &operation->message;
    const profile_t *profile = profile_of(operation);
    peer_t *peer = operation->peer;
    actor_t *target = peer->target->actor;
    int64_t result = result_bytes(operation);
    actor_charge(target, profile->rma_serve);
    actor_charge_packing(target, operation->bytes, operation->target_blocks);
    if (operation->path == PATH_SOFTWARE)
        message_charge_copy(target, operation_operand_bytes(operation));
    operation_charge_reduction(operation, target);
    operation_apply(operation);
    count_as_applied(operation);

    message->handling = BY_SOFTWARE;
    if (!operation_fetches(operation) && profile->rma_completion == COMPLETION_FLUSH) {
        operation_free(operation);
    } else if (result > profile->message_eager_limit) {
        message_answer(message, profile->rma_header, allow_large_result);
    } else {
        message_charge_copy(target, result);
        message_answer(message, result + (result ? profile->rma_header : 0), result_arrives);
    }
    if (peer->early)
        parcel_resume_early(peer);
    else
        peer_settle(peer);
}

static void software_serves(message_t *message)
{
    operation_serve((operation_t *)message);
}

static void send_operand(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    message->on_sent = operation_fetches(operation) ? NULL : sent;
    message_answer(message, operation_operand_bytes(operation), software_serves);
}

static void give_leave(message_t *message)
{
    actor_charge(message->to, profile_of((operation_t *)message)->message_rendezvous_cost);
    message_answer(message, 0, send_operand);
}

/* Returns false if the operand is too large to be packed. Its header then goes in a fragment, ahead of it. */
static bool pack(operation_t *operation, int64_t capacity)
{
    peer_t *peer = operation->peer;
    int64_t header = MAX(profile_of(operation)->rma_header, 1), bytes = header + operation_operand_bytes(operation);
    bool fits = operation->path == PATH_SOFTWARE && bytes <= capacity;
    if (fits && peer->fragment_bytes + bytes > capacity)
        flush_peer(peer, CLOSE_NOTHING);
    peer->fragment_bytes += fits ? bytes : header;
    if (fits) {
        operation_list_append(&peer->fragment, operation);
        if (!operation_fetches(operation))
            operation_complete_locally(operation);
    }
    /* MPI_Wait on a request knows nothing of fragments. */
    if (!fits || (operation->has_request && !operation->complete_locally))
        flush_peer(peer, CLOSE_NOTHING);
    return fits;
}

static void launch_by_software(operation_t *operation, int64_t fragment_capacity)
{
    message_t *message = &operation->message;
    const profile_t *profile = profile_of(operation);
    int64_t bytes = operation_operand_bytes(operation);
    if (profile->rma_completion == COMPLETION_FLUSH) {
        operation->peer->unflushed = true;
        operation->peer->unconfirmed += !operation_fetches(operation);
    }
    if (operation->path == PATH_SOFTWARE)
        message_charge_copy(message->from, bytes);
    if (fragment_capacity && pack(operation, fragment_capacity))
        return;
    if (operation->path == PATH_HANDSHAKE) {
        message_post(message, profile->rma_header, BY_SOFTWARE, give_leave);
        return;
    }
    if (!operation_fetches(operation))
        operation_complete_locally(operation);
    message_post(message, profile->rma_header + bytes, BY_SOFTWARE, software_serves);
}

void operation_launch(operation_t *operation)
{
    peer_t *peer = operation->peer;
    const profile_t *profile = profile_of(operation);
    if (peer->access == ACCESS_DEFERRED) {
        int64_t bytes = MAX(profile->rma_header, 1) + operation_operand_bytes(operation);
        if (operation->path == PATH_SOFTWARE && peer->fragment_bytes + bytes <= profile->message_eager_limit) {
            launch_by_software(operation, profile->message_eager_limit);
            return;
        }
        flush_peer(peer, CLOSE_NOTHING);
    }
    if (peer->access == ACCESS_REQUESTED)
        operation_list_append(&peer->held, operation);
    else if (operation->path == PATH_NIC)
        launch_by_nic(operation);
    else
        launch_by_software(operation, profile->rma_fragment);
}
