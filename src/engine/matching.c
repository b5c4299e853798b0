#include "engine/matching.h"

static bool fits(const address_t *wanted, const address_t *sent)
{
    return wanted->context == sent->context && (wanted->source == sent->source || wanted->source == ANY_PEER) &&
           (wanted->tag == sent->tag || wanted->tag == ANY_TAG);
}

/* Lets MPI_Cancel and the deadlock report find the envelope through its request. */
static void set_unmatched(envelope_t *envelope, envelope_t *value)
{
    request_slot_t *slot = request_find(envelope->owner, envelope->ticket.request);
    if (slot && slot->generation == envelope->ticket.generation)
        slot->unmatched = value;
}

static void free_letter(letter_t *letter)
{
    g_clear_pointer(&letter->data, g_free);
    letter->delivered = true;
    if (!letter->cancelling)
        pool_give(&letter->envelope.owner->job->pools[POOL_LETTER], letter);
}

static void complete_receive(receive_t *receive, const trail_t *trail, const completion_t *outcome)
{
    receive->envelope.on_complete(&receive->envelope, trail, outcome);
    pool_give(&receive->envelope.owner->job->pools[POOL_RECEIVE], receive);
}

static void take_receipt(message_t *message)
{
    letter_t *letter = (letter_t *)message;
    set_unmatched(&letter->envelope, NULL);
    letter->envelope.on_complete(&letter->envelope, &message->trail, NULL);
    free_letter(letter);
}

/* From here on, it is the sender who waits for the receiver. */
static trail_t trail_after_match(const letter_t *letter)
{
    trail_t trail = letter->message.trail;
    trail.progress = trail.target_busy = 0;
    if (letter->receive->posted > trail.began) {
        trail.began = letter->receive->posted;
        trail.late_rank = letter->receive->late_rank;
    }
    trail.late = trail.late == WAIT_LATE_SENDER ? WAIT_LATE_RECEIVER : trail.late;
    return trail;
}

static void deliver(message_t *message)
{
    letter_t *letter = (letter_t *)message;
    receive_t *receive = letter->receive;
    actor_t *actor = receive->envelope.owner;
    completion_t outcome = {.source = letter->envelope.address.source,
                            .tag = letter->envelope.address.tag,
                            .bytes = MIN(letter->envelope.bytes, receive->envelope.bytes),
                            .fault = letter->envelope.bytes > receive->envelope.bytes ? FAULT_TRUNCATED : FAULT_NONE};
    if (!letter->rendezvous)
        message_charge_copy(actor, outcome.bytes);
    actor_charge_packing(actor, outcome.bytes, receive->envelope.blocks);
    actor_write(actor, (place_t){.address = receive->buffer}, letter->data, outcome.bytes, false);
    receive->envelope.partner = letter->envelope.owner->rank;
    receive->envelope.bytes = outcome.bytes;
    trail_t senders_trail = trail_after_match(letter);
    complete_receive(receive, &message->trail, &outcome);
    if (!letter->wants_receipt) {
        free_letter(letter);
        return;
    }
    message->trail = senders_trail;
    message_answer(message, 0, take_receipt);
}

static void complete_send(message_t *message)
{
    letter_t *letter = (letter_t *)message;
    trail_t trail = letter->rendezvous ? trail_after_match(letter) : message->trail;
    letter->envelope.on_complete(&letter->envelope, &trail, NULL);
}

static handling_t rendezvous_handling(const job_t *job)
{
    return job->profile->message_rendezvous == RENDEZVOUS_NIC ? BY_NIC : BY_SOFTWARE;
}

static void send_data(message_t *message)
{
    letter_t *letter = (letter_t *)message;
    set_unmatched(&letter->envelope, NULL);
    message->on_sent = letter->completes_late ? complete_send : NULL;
    message_answer(message, letter->envelope.bytes, deliver);
}

static void match(letter_t *letter, receive_t *receive)
{
    message_t *message = &letter->message;
    letter->receive = receive;
    set_unmatched(&receive->envelope, NULL);
    /* While the envelope lay in its inbox, the receiver was late, and did not wait. */
    if (message->trail.progress && message->trail.began + message->trail.progress > receive->posted) {
        receive->posted = message->trail.began + message->trail.progress;
        receive->late_rank = message->to->rank;
    }
    message->trail.progress = message->trail.target_busy = 0;
    if (!letter->rendezvous) {
        deliver(message);
        return;
    }
    job_t *job = message->to->job;
    actor_charge(message->to, job->profile->message_rendezvous_cost);
    message_turn(message);
    message->answers = false; /* the receiver waits for the sender to serve it */
    message_post(message, job->profile->message_leave_size, rendezvous_handling(job), send_data);
}

static void envelope_arrives(message_t *message)
{
    letter_t *letter = (letter_t *)message;
    actor_t *actor = message->to;
    for (GList *link = actor->posted.head; link; link = link->next) {
        receive_t *receive = link->data;
        if (fits(&receive->envelope.address, &letter->envelope.address)) {
            g_queue_unlink(&actor->posted, link);
            match(letter, receive);
            return;
        }
    }
    letter->queued = true;
    letter->envelope.link = (GList){.data = letter};
    g_queue_push_tail_link(&actor->unexpected, &letter->envelope.link);
    if (letter->envelope.address.context > 0) {
        actor->unexpected_count++;
        actor->news = true;
    }
}

void matching_send(const envelope_t *model, const trail_t *trail, void *data, uint32_t flags)
{
    actor_t *actor = model->owner;
    job_t *job = actor->job;
    letter_t *letter = job_take(job, POOL_LETTER, sizeof *letter);
    *letter = (letter_t){.envelope = *model, .data = data, .completes_late = !(flags & FLAG_BUFFERED)};
    letter->envelope.sends = true;
    letter->rendezvous = model->bytes > job->profile->message_eager_limit;
    letter->wants_receipt = (flags & FLAG_SYNCHRONOUS) && !letter->rendezvous && letter->completes_late;
    message_t *message = &letter->message;
    message_init(message, actor, &job->actors[model->partner]);
    actor_charge_packing(actor, model->bytes, model->blocks);
    message->trail = *trail;

    if (!letter->completes_late)
        model->on_complete(&letter->envelope, &(trail_t){0}, NULL);
    if (letter->rendezvous || letter->wants_receipt)
        set_unmatched(&letter->envelope, &letter->envelope);
    else if (letter->completes_late)
        message->on_sent = complete_send;
    if (!letter->rendezvous)
        message_charge_copy(actor, model->bytes);
    message_post(message, letter->rendezvous ? 0 : model->bytes, BY_SOFTWARE, envelope_arrives);
}

letter_t *matching_find(actor_t *actor, const address_t *address)
{
    for (GList *link = actor->unexpected.head; link; link = link->next) {
        letter_t *letter = link->data;
        if (fits(address, &letter->envelope.address))
            return letter;
    }
    return NULL;
}

void matching_take(letter_t *letter)
{
    actor_t *actor = letter->message.to;
    g_queue_unlink(&actor->unexpected, &letter->envelope.link);
    letter->queued = false;
    if (letter->envelope.address.context > 0)
        actor->unexpected_count--;
}

void matching_receive(const envelope_t *model, const trail_t *trail, uint64_t buffer, letter_t *letter)
{
    actor_t *actor = model->owner;
    receive_t *receive = job_take(actor->job, POOL_RECEIVE, sizeof *receive);
    *receive =
        (receive_t){*model, buffer, trail ? trail->began : actor_now(actor), trail ? trail->late_rank : actor->rank};
    if (!letter && (letter = matching_find(actor, &model->address)))
        matching_take(letter);
    if (letter) {
        match(letter, receive);
        return;
    }
    receive->envelope.link = (GList){.data = receive};
    g_queue_push_tail_link(&actor->posted, &receive->envelope.link);
    set_unmatched(&receive->envelope, &receive->envelope);
}

static const completion_t cancelled = {.source = ANY_PEER, .tag = ANY_TAG, .cancelled = true};

static void end_cancel(message_t *message)
{
    letter_t *letter = ((note_t *)message)->subject;
    letter->cancelling = false;
    if (!letter->receive && !letter->set_aside) {
        letter->envelope.on_complete(&letter->envelope, &message->trail, &cancelled);
        letter->delivered = true;
    }
    if (letter->delivered)
        free_letter(letter);
    note_free((note_t *)message);
}

/* It follows the envelope, so that one is queued by now unless it was matched. */
static void withdraw(message_t *message)
{
    letter_t *letter = ((note_t *)message)->subject;
    if (letter->queued)
        matching_take(letter);
    message_answer(message, 0, end_cancel);
}

void matching_cancel(envelope_t *envelope)
{
    actor_t *actor = envelope->owner;
    set_unmatched(envelope, NULL);
    if (!envelope->sends) {
        g_queue_unlink(&actor->posted, &envelope->link);
        complete_receive((receive_t *)envelope, &(trail_t){0}, &cancelled);
        return;
    }
    letter_t *letter = (letter_t *)((char *)envelope - offsetof(letter_t, envelope));
    letter->cancelling = true;
    message_post(&note_new(actor, &actor->job->actors[envelope->partner], letter)->message, 0, BY_SOFTWARE, withdraw);
}

void matching_explain(const envelope_t *envelope, GString *text)
{
    if (envelope->sends)
        g_string_append_printf(text, "for rank %d to receive its message", envelope->partner);
    else if (envelope->partner == NO_RANK)
        g_string_append(text, "for a message from any rank");
    else
        g_string_append_printf(text, "for a message from rank %d", envelope->partner);
    if (envelope->address.tag != ANY_TAG)
        g_string_append_printf(text, " with tag %d", envelope->address.tag);
}
