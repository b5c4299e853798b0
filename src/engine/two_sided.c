#include "engine/two_sided.h"

#include "engine/communicator.h"
#include "engine/matching.h"

static void complete(envelope_t *envelope, const trail_t *trail, const completion_t *outcome)
{
    actor_note(envelope->owner, trail, envelope->partner);
    request_complete(envelope->owner, envelope->ticket, outcome);
}

/* The envelope of the current command, whose communicator and peer have been validated. */
static envelope_t describe(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const membership_t *membership = id_table_get(&actor->memberships, command->object);
    bool sends = command->kind == COMMAND_SEND;
    return (envelope_t){
        .address = {membership->comm->context, sends ? membership->rank : command->peer, command->tag},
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
    actor->record.peer = envelope.partner;
    trail_t trail = {.began = actor_now(actor), .late = WAIT_LATE_SENDER};
    matching_send(&envelope, &trail, g_steal_pointer(&actor->order.data), actor->order.command.flags);
    return true;
}

static bool start_receive(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    letter_t *letter = NULL;
    envelope_t envelope = {.owner = actor, .bytes = command->bytes, .blocks = command->blocks, .on_complete = complete};
    if (command->flags & FLAG_MATCHED) {
        if (!(letter = id_table_get(&actor->set_aside, command->count)))
            return actor_fail(actor, "receives a message that no probe has matched");
        id_table_set(&actor->set_aside, (int32_t)command->count, NULL);
    } else {
        envelope = describe(actor);
    }
    envelope.ticket = request_open(actor);
    matching_receive(&envelope, NULL, command->address, letter);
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
    letter_t *letter = matching_find(actor, &wanted.address);
    if (!letter) {
        actor->reply.status.source = ANY_PEER;
        return flags & FLAG_IMMEDIATE;
    }
    const envelope_t *found = &letter->envelope;
    actor_note(actor, &letter->message.trail, found->owner->rank);
    actor->reply.status = (completion_t){
        .request = NO_REQUEST, .source = found->address.source, .tag = found->address.tag, .bytes = found->bytes};
    if (flags & FLAG_MATCHED) {
        int32_t number = 0;
        while (id_table_get(&actor->set_aside, number))
            number++;
        id_table_set(&actor->set_aside, number, letter);
        matching_take(letter);
        letter->set_aside = true;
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

static void abandon_letter(void *letter)
{
    g_free(((letter_t *)letter)->data);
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
    job->pools[POOL_LETTER].abandon = abandon_letter;
}
