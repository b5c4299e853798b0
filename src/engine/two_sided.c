#include "engine/two_sided.h"

#include "engine/communicator.h"
#include "engine/loan.h"
#include "engine/matching.h"

static void complete(envelope_t *envelope, const delays_t *delays, const completion_t *outcome)
{
    actor_note(envelope->owner, delays, envelope->partner);
    request_complete(envelope->owner, envelope->ticket, outcome);
}

/* Each channel has contexts of its own, above those of all communicators. */
static int64_t channel_offset(const command_t *command)
{
    const int context_bits = 40;
    return (command->channel & (MAX_OBJECT_ID - 1)) << context_bits;
}

/* The envelope of the current command, whose communicator and peer have been validated. */
static envelope_t describe(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const membership_t *membership = id_table_get(&actor->memberships, command->object);
    bool sends = command->kind == COMMAND_SEND;
    return (envelope_t){
        .entry.address = {membership->comm->context + channel_offset(command), sends ? membership->rank : command->peer,
                          command->tag},
        .sends = sends,
        .partner = command->peer == ANY_PEER ? NO_RANK : comm_world_rank(membership->comm, command->peer),
        .owner = (actor_t *)actor,
        .bytes = command->bytes,
        .blocks = command->blocks,
        .on_complete = complete,
    };
}

static bool start_send(actor_t *actor)
{
    envelope_t envelope = describe(actor);
    envelope.ticket = request_open(actor);
    envelope.label = actor->order.label;
    actor->record.peer = envelope.partner;
    delays_t delays = {.began = actor_now(actor), .late = WAIT_LATE_SENDER};
    envelope.is_lent = loan_is_offered(actor);
    void *data = envelope.is_lent ? loan_take(actor) : g_steal_pointer(&actor->order.data);
    matching_send(&envelope, &delays, data, actor->order.command.flags);
    return true;
}

static bool start_receive(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    send_t *send = NULL;
    envelope_t envelope = {.owner = actor, .bytes = command->bytes, .blocks = command->blocks, .on_complete = complete};
    if (command->flags & FLAG_MATCHED) {
        if (!(send = id_table_get(&actor->set_aside, command->message)))
            return actor_fail(actor, "receives a message that no probe has matched");
        id_table_set(&actor->set_aside, (int32_t)command->message, NULL);
        actor->least_free_message = MIN(actor->least_free_message, (int32_t)command->message);
    } else {
        envelope = describe(actor);
    }
    envelope.ticket = request_open(actor);
    envelope.label = actor->order.label;
    matching_receive(&envelope, NULL, command->address, send);
    return true;
}

/* Only a call that may wait serves messages. */
static bool await_unless_request(actor_t *actor)
{
    if (actor->order.command.request == NO_REQUEST && !actor->cursor++)
        actor_serve_waiting(actor);
    return actor->due == 0;
}

static bool probe(actor_t *actor)
{
    uint32_t flags = actor->order.command.flags;
    envelope_t wanted = describe(actor);
    send_t *send = matching_find(actor, &wanted.entry.address);
    if (!send) {
        actor->reply.status.source = ANY_PEER;
        return flags & FLAG_IMMEDIATE;
    }
    const envelope_t *found = &send->envelope;
    matching_tell(send, actor->order.label);
    actor_note(actor, &send->message.delays, found->owner->rank);
    actor->reply.status = (completion_t){.request = NO_REQUEST,
                                         .source = found->entry.address.source,
                                         .tag = found->entry.address.tag,
                                         .bytes = found->bytes};
    if (flags & FLAG_MATCHED) {
        int32_t number = actor->least_free_message;
        while (id_table_get(&actor->set_aside, number))
            number++;
        id_table_set(&actor->set_aside, number, send);
        actor->least_free_message = number;
        matching_take(send);
        send->set_aside = true;
        actor->reply.message = number;
    }
    return true;
}

static bool cancel(actor_t *actor)
{
    const request_slot_t *slot = request_find(actor, actor->order.command.request);
    if (slot && slot->unmatched)
        matching_cancel(slot->unmatched);
    return true;
}

static void explain(const actor_t *actor, GString *text)
{
    if (actor->order.command.kind == COMMAND_RECEIVE && (actor->order.command.flags & FLAG_MATCHED)) {
        g_string_append(text, "for the data of a matched message");
        return;
    }
    envelope_t envelope = describe(actor);
    matching_explain(&envelope, text);
}

static void abandon_send(void *send)
{
    g_free(((send_t *)send)->data);
}

void two_sided_install(job_t *job)
{
    static const step_t sending[] = {start_send, await_unless_request, NULL},
                        receiving[] = {start_receive, await_unless_request, NULL}, probing[] = {probe, NULL},
                        cancelling[] = {cancel, NULL};
    job->plans[COMMAND_SEND] = (plan_t){sending, false, explain};
    job->plans[COMMAND_RECEIVE] = (plan_t){receiving, false, explain};
    job->plans[COMMAND_PROBE] = (plan_t){probing, true, explain};
    job->plans[COMMAND_CANCEL] = (plan_t){.steps = cancelling};
    job->pools[POOL_SEND].abandon = abandon_send;
}
