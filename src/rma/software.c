/* Operations that the target's software serves. O is the origin, T the target.
 *
 *   PATH_SOFTWARE          PATH_HANDSHAKE          a result above the eager limit     PATH_EXCHANGE
 *   O -- operand --> T     O -- header ---> T      O <-- header -- T                  O ----- header ------> T
 *   O <-- result --- T     O <--- CTS ----- T      O --- CTS ----> T                  O <-- CTS, header ---- T
 *                          O -- operand --> T      O <-- result -- T                  O --- operand, CTS --> T
 *                          O <-- result --- T                                         O <----- result ------ T
 *
 * CTS is the clear-to-send of a rendezvous.
 *
 * The result of a write is an empty acknowledgement. Under rma.completion=flush there is none, unless a
 * request waits for it: see flush.c.
 *
 * With rma.fragment, operations gather in a fragment, which goes when it is full or when the epoch needs it. An operand
 * that no fragment can hold goes ahead as a two-sided message, and T turns to it once the fragment has brought its
 * header. The header of such a put has a fragment to itself, which goes at once. */
#include "rma/direct.h"
#include "rma/flush.h"

static void send_clear_to_send(message_t *message, message_handler_t send_data)
{
    const profile_t *profile = message->to->job->profile;
    actor_charge(message->to, profile->message_rendezvous_cost);
    message_answer(message, profile->message_leave_size, send_data);
}

static bool has_large_result(const operation_t *operation)
{
    return operation_result_bytes(operation) > operation_profile(operation)->message_eager_limit;
}

/* Inside a host the origin reads a large get's data as it takes it in, so that many such gets need no buffers. That is
 * safe where the target cannot end the epoch before the origin has said so. */
static bool is_read_on_arrival(const operation_t *operation)
{
    const profile_t *profile = operation_profile(operation);
    return operation->kind == COMMAND_GET && operation->message.is_local && has_large_result(operation) &&
           profile->rma_completion == COMPLETION_ACK && profile->fence_nosucceed == NOSUCCEED_BARRIER;
}

static void result_arrives(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    if (is_read_on_arrival(operation))
        operation_apply(operation);
    if (!has_large_result(operation))
        message_charge_copy_out(message, operation_result_bytes(operation));
    operation_deliver(operation);
    operation_complete(operation);
}

static bool is_answered(const operation_t *operation)
{
    return operation_profile(operation)->rma_completion == COMPLETION_ACK || operation_awaits_answer(operation);
}

/* The target is done with the operation once its result, if any, is under way. */
static void conclude(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    peer_t *peer = operation->peer;
    bool in_fence_epoch = operation->in_fence_epoch;
    delays_t delays = message->delays;
    if (!is_answered(operation))
        operation_free(operation);
    else if (has_large_result(operation))
        message_answer_in_bulk(message, operation_result_bytes(operation), result_arrives);
    else
        message_answer(message, operation_result_bytes(operation), result_arrives);
    peer->users++;
    operation_count_applied(peer, in_fence_epoch, &delays);
    peer->users--;
    peer_free_if_idle(peer);
}

static void allow_large_result(message_t *message)
{
    send_clear_to_send(message, conclude);
}

static void apply_and_answer(operation_t *operation)
{
    message_t *message = &operation->message;
    operation_tell_landing(operation);
    if (!is_read_on_arrival(operation))
        operation_apply(operation);
    if (has_large_result(operation)) {
        message_answer(message, 0, allow_large_result);
    } else {
        message_charge_copy(message, message->to, operation_result_bytes(operation));
        conclude(message);
    }
}

static void serve(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    actor_t *target = message->to;
    const profile_t *profile = operation_profile(operation);
    bool returns_old_value = operation_accumulates(operation) && operation_fetches(operation);
    actor_charge(target, profile->rma_serve + (returns_old_value ? profile->accumulate_fetch_cost : 0));
    actor_charge_packing(target, operation->bytes, operation->target_blocks);
    if (operation->path == PATH_SOFTWARE)
        message_charge_copy_out(message, operation_operand_bytes(operation));
    simtime_t reduction_time = operation->path == PATH_EXCHANGE ? 0 : operation_reduction_time(operation);
    if (guard_is_needed(operation)) {
        guard_run(target, operation, reduction_time, apply_and_answer);
        return;
    }
    if (reduction_time)
        actor_charge_memory(target, operation->bytes, TRAFFIC_REDUCTION, reduction_time);
    apply_and_answer(operation);
}

static void sent(message_t *message)
{
    operation_complete_locally((operation_t *)message);
}

static void send_operand(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    message->on_sent = operation_awaits_answer(operation) ? NULL : sent;
    message_answer_in_bulk(message, operation_operand_bytes(operation), serve);
}

static void allow_operand(message_t *message)
{
    send_clear_to_send(message, send_operand);
}

typedef struct {
    rma_control_t control;
    int64_t bytes;
    simtime_t reduction_time;
    bool in_fence_epoch;
} exchanged_operand_t;

static void exchanged_operand_arrives(message_t *message)
{
    exchanged_operand_t *operand = (exchanged_operand_t *)message;
    actor_charge_memory(message->to, operand->bytes, TRAFFIC_REDUCTION, operand->reduction_time);
    operation_count_applied(operand->control.peer, operand->in_fence_epoch, &message->delays);
    rma_control_free(&operand->control);
}

static void send_exchanged_operand(message_t *message)
{
    message_answer_in_bulk(message, ((exchanged_operand_t *)message)->bytes, exchanged_operand_arrives);
}

/* The engine applies the operation at once, so that it stays atomic. A control message takes the time of its operand.
 */
static void exchange(operation_t *operation)
{
    peer_t *peer = operation->peer;
    exchanged_operand_t *operand = RMA_CONTROL_NEW(exchanged_operand_t, peer->origin, peer->target);
    operand->control.peer = peer;
    operand->bytes = operation_operand_bytes(operation);
    operand->reduction_time = operation_reduction_time(operation);
    operand->in_fence_epoch = operation->in_fence_epoch;
    operand->control.message.handling = BY_SOFTWARE;
    operand->control.message.delays = operation->message.delays;
    peer->users++;
    send_clear_to_send(&operand->control.message, send_exchanged_operand);
    serve(&operation->message);
}

void software_unpack(operation_t *operation)
{
    operation->message.handling = BY_SOFTWARE;
    if (operation->path == PATH_EXCHANGE)
        exchange(operation);
    else if (operation->path == PATH_HANDSHAKE)
        allow_operand(&operation->message);
    else
        serve(&operation->message);
}

static void pack(operation_t *operation, int64_t capacity)
{
    peer_t *peer = operation->peer;
    int64_t header = MAX(operation_profile(operation)->rma_header, 1);
    int64_t eager = operation->path == PATH_SOFTWARE ? operation_operand_bytes(operation) : 0;
    bool goes_ahead = operation->path != PATH_SOFTWARE || (eager > 0 && header + eager > capacity);
    int64_t bytes = goes_ahead ? header : header + eager;
    bool is_alone = goes_ahead && operation->kind == COMMAND_PUT;
    if (peer->fragment_bytes && (is_alone || peer->fragment_bytes + bytes > capacity))
        flush_peer(peer, SYNC_NONE);
    if (goes_ahead)
        message_post(&RMA_CONTROL_NEW(rma_control_t, peer->origin, peer->target)->message, eager, BY_SOFTWARE,
                     rma_control_discard);
    peer->fragment_bytes += bytes;
    operation_list_append(&peer->fragment, operation);
    /* MPI_Wait on a request knows nothing of fragments. */
    if (is_alone || (operation->has_request && !operation->complete_locally))
        flush_peer(peer, SYNC_NONE);
}

void software_launch(operation_t *operation, int64_t fragment_capacity)
{
    message_t *message = &operation->message;
    const profile_t *profile = operation_profile(operation);
    int64_t bytes = operation_operand_bytes(operation);
    if (profile->rma_completion == COMPLETION_FLUSH) {
        operation->peer->unflushed = true;
        operation->peer->unconfirmed += !is_answered(operation);
    }
    if (operation->path == PATH_SOFTWARE) {
        message_charge_copy(message, message->from, bytes);
        if (!operation_awaits_answer(operation))
            operation_complete_locally(operation);
    }
    if (fragment_capacity)
        pack(operation, fragment_capacity);
    else if (operation->path == PATH_SOFTWARE)
        message_post(message, profile->rma_header + bytes, BY_SOFTWARE, serve);
    else
        message_post(message, profile->rma_header, BY_SOFTWARE, allow_operand);
}
