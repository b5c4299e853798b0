/* Operations that the target's NIC serves: PATH_NIC. O is the origin, T the target.
 *
 *   O <-- get of the table --> T's NIC    only on a dynamic window under window.dynamic=lookup; the call waits for it
 *   O ------- operand -------> T's NIC    an accumulate passes the atomics unit, element by element
 *   O <------ result --------- T's NIC    empty for a write
 */
#include "rma/control.h"
#include "rma/operation.h"

/* A NIC reads a large get as it sends it. Reading it all on arrival spares the engine a copy of every get in flight. */
enum { STREAMED_GET_BYTES = 4096 };

static void sent(message_t *message)
{
    operation_complete_locally((operation_t *)message);
}

static void result_arrives(message_t *message)
{
    operation_deliver((operation_t *)message);
    operation_complete((operation_t *)message);
}

static void stream_arrives(message_t *message)
{
    operation_copy_through((operation_t *)message);
    operation_complete((operation_t *)message);
}

static void nic_serves(message_t *message)
{
    operation_t *operation = (operation_t *)message;
    /* Otherwise the epoch may end at the target before the result has arrived. */
    bool origin_drains = operation_profile(operation)->rma_completion == COMPLETION_ACK && !operation->in_fence_epoch;
    bool streams = operation->kind == COMMAND_GET && operation->bytes > STREAMED_GET_BYTES && origin_drains;
    if (streams) {
        operation_tell_landing(operation);
        operation_count_applied(operation->peer, false, &message->delays);
    } else {
        operation_land(operation);
    }
    if (operation->kind == COMMAND_GET)
        message_answer_read(message, operation->bytes, streams ? stream_arrives : result_arrives);
    else
        message_answer(message, operation_result_bytes(operation), result_arrives);
}

void rdma_launch(operation_t *operation)
{
    message_t *message = &operation->message;
    const profile_t *profile = operation_profile(operation);
    bool atomic = operation_accumulates(operation);
    int64_t blocks = MAX(operation->origin_blocks, operation->target_blocks);
    if (blocks > 1)
        actor_charge(message->from, profile_time_of(profile->datatype_block, MAX(operation->target_blocks - 1, 0)) +
                                        profile_time_of(profile->rma_block, blocks - 1));
    message->atomics = atomic ? (int32_t)CLAMP(operation_elements(operation), 1, INT32_MAX) : 0;
    message->on_sent = operation_awaits_answer(operation) ? NULL : sent;
    message_post(message, operation_operand_bytes(operation), atomic ? BY_ATOMICS : BY_NIC, nic_serves);
}

/* A get that moves no data. */
typedef struct {
    rma_control_t control;
    int64_t bytes;
} read_t;

static void serve_read(message_t *message)
{
    message_answer_read(message, ((read_t *)message)->bytes, rma_control_end_due);
}

void rdma_read(const peer_t *peer, int64_t bytes)
{
    read_t *read = RMA_CONTROL_NEW(read_t, peer->origin, peer->target);
    read->bytes = bytes;
    peer->origin->actor->due++;
    message_post(&read->control.message, 0, BY_NIC, serve_read);
}

bool rdma_look_up(actor_t *actor)
{
    const peer_t *peer = ((operation_t *)actor->subject)->peer;
    const profile_t *profile = actor->job->profile;
    if (profile->window_dynamic == DYNAMIC_LOOKUP && peer->origin->window->flavor == WINDOW_DYNAMIC && !actor->cursor++)
        rdma_read(peer, profile->window_dynamic_table);
    return actor->due == 0;
}
