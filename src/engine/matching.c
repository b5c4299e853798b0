#include "engine/matching.h"

#include "engine/host_costs.h"
#include "engine/loan.h"

static send_t *send_of(envelope_t *envelope)
{
    return (send_t *)((char *)envelope - offsetof(send_t, envelope));
}

/* Lets MPI_Cancel and the deadlock report find the envelope through its request. */
static void set_unmatched(envelope_t *envelope, envelope_t *value)
{
    request_slot_t *slot = request_find(envelope->owner, envelope->ticket.request);
    if (slot && slot->generation == envelope->ticket.generation)
        slot->unmatched = value;
}

static void free_send(send_t *send)
{
    g_clear_pointer(&send->data, g_free);
    send->delivered = true;
    if (!send->cancelling)
        pool_give(&send->envelope.owner->job->pools[POOL_SEND], send);
}

/* Before the send is complete, and before it is delivered. */
static void end_loan(send_t *send)
{
    if (send->envelope.is_lent)
        send->data = loan_end(send->data);
    send->envelope.is_lent = false;
}

static void complete_receive(receive_t *receive, const delays_t *delays, const completion_t *outcome)
{
    receive->envelope.on_complete(&receive->envelope, delays, outcome);
    pool_give(&receive->envelope.owner->job->pools[POOL_RECEIVE], receive);
}

static void take_ack(message_t *message)
{
    send_t *send = (send_t *)message;
    set_unmatched(&send->envelope, NULL);
    send->envelope.on_complete(&send->envelope, &message->delays, NULL);
    free_send(send);
}

/* From here on, it is the sender who waits for the receiver. */
static delays_t delays_after_match(const send_t *send)
{
    delays_t delays = send->message.delays;
    delays.progress = delays.target_busy = 0;
    if (send->receive->posted > delays.began) {
        delays.began = send->receive->posted;
        delays.late_rank = send->receive->late_rank;
    }
    delays.late = delays.late == WAIT_LATE_SENDER ? WAIT_LATE_RECEIVER : delays.late;
    return delays;
}

static void deliver(message_t *message)
{
    send_t *send = (send_t *)message;
    receive_t *receive = send->receive;
    actor_t *actor = receive->envelope.owner;
    completion_t outcome = {.source = send->envelope.entry.address.source,
                            .tag = send->envelope.entry.address.tag,
                            .bytes = MIN(send->envelope.bytes, receive->envelope.bytes),
                            .fault = send->envelope.bytes > receive->envelope.bytes ? FAULT_TRUNCATED : FAULT_NONE};
    if (!send->rendezvous)
        message_charge_copy_out(message, outcome.bytes);
    actor_charge_packing(actor, outcome.bytes, receive->envelope.blocks);
    end_loan(send);
    actor_write(actor, (place_t){.address = receive->buffer}, send->data, outcome.bytes, false);
    g_clear_pointer(&send->data, g_free);
    receive->envelope.partner = send->envelope.owner->rank;
    receive->envelope.bytes = outcome.bytes;
    delays_t senders_delays = delays_after_match(send);
    complete_receive(receive, &message->delays, &outcome);
    if (!send->wants_ack) {
        free_send(send);
        return;
    }
    message->delays = senders_delays;
    if (message->from == actor)
        take_ack(message);
    else
        message_answer(message, 0, take_ack);
}

static void complete_send(message_t *message)
{
    send_t *send = (send_t *)message;
    delays_t delays = send->rendezvous ? delays_after_match(send) : message->delays;
    end_loan(send);
    send->envelope.on_complete(&send->envelope, &delays, NULL);
}

static handling_t rendezvous_handling(const message_t *message)
{
    bool by_nic = message->to->job->profile->message_rendezvous == RENDEZVOUS_NIC;
    return by_nic && !(message->is_local && message_uses_shared_memory(message)) ? BY_NIC : BY_SOFTWARE;
}

static void copy_in_place(send_t *send)
{
    actor_t *actor = send->message.to;
    const profile_t *profile = actor->job->profile;
    int64_t bytes = MIN(send->envelope.bytes, send->receive->envelope.bytes);
    actor_charge(actor, profile->shm_single_copy_cost);
    /* A collective passes on what it has just received or combined, so each line moves twice: the copy takes its
     * destination back from the last reader. Of a program's own buffers that is not known. */
    const actor_t *writer = send->envelope.entry.address.context < 0 ? send->envelope.owner : actor;
    simtime_t moving = 2 * actor_stream_time(actor, writer, bytes);
    actor_charge_fetch(actor, writer, bytes, TRAFFIC_COPY, MAX(profile_time_at(profile->shm_bandwidth, bytes), moving));
    send->wants_ack = send->completes_late;
    if (!send->wants_ack)
        set_unmatched(&send->envelope, NULL);
    deliver(&send->message);
}

static void send_data(message_t *message)
{
    send_t *send = (send_t *)message;
    set_unmatched(&send->envelope, NULL);
    message->on_sent = send->completes_late ? complete_send : NULL;
    message_answer_in_bulk(message, send->envelope.bytes, deliver);
}

void matching_tell(const send_t *send, uint32_t label)
{
    for (observer_t *observer = label ? send->envelope.owner->job->observers : NULL; observer;
         observer = observer->next)
        if (observer->message_matched)
            observer->message_matched(observer, send->envelope.label, label, send->envelope.bytes);
}

static void match(send_t *send, receive_t *receive)
{
    matching_tell(send, receive->envelope.label);
    message_t *message = &send->message;
    send->receive = receive;
    set_unmatched(&receive->envelope, NULL);
    /* While the envelope lay in its inbox, the receiver was late, and did not wait. */
    if (message->delays.progress && message->delays.began + message->delays.progress > receive->posted) {
        receive->posted = message->delays.began + message->delays.progress;
        receive->late_rank = message->to->rank;
    }
    message->delays.progress = message->delays.target_busy = 0;
    if (!send->rendezvous) {
        deliver(message);
        return;
    }
    job_t *job = message->to->job;
    if (job->profile->shm_rendezvous == SHM_RENDEZVOUS_SINGLE_COPY && message_uses_shared_memory(message)) {
        copy_in_place(send);
        return;
    }
    actor_charge(message->to, job->profile->message_rendezvous_cost);
    message_turn(message);
    message->answers = false; /* the receiver waits for the sender to serve it */
    message_post(message, job->profile->message_leave_size, rendezvous_handling(message), send_data);
}

static void envelope_arrives(message_t *message)
{
    send_t *send = (send_t *)message;
    actor_t *actor = message->to;
    if (send->is_withdrawn) {
        free_send(send);
        return;
    }
    if (message->is_local && !message->is_flag)
        actor_charge(actor, actor->job->profile->shm_match);
    match_entry_t *posted = match_queue_find(&actor->posted, MATCH_RECEIVES, &send->envelope.entry.address);
    if (posted) {
        match_queue_remove(&actor->posted, MATCH_RECEIVES, posted);
        match(send, (receive_t *)posted);
        return;
    }
    send->queued = true;
    match_queue_add(&actor->unexpected, MATCH_SENDS, &send->envelope.entry);
    if (send->envelope.entry.address.context > 0) {
        actor_tell(actor, NEWS_OF_MESSAGE);
        actor->unexpected_count++;
        actor->unexpected_arrivals++;
    }
}

static int64_t eager_limit(const profile_t *profile, const message_t *message)
{
    bool has_own = message->is_local && profile->shm_eager_limit && message->from != message->to;
    return has_own ? profile->shm_eager_limit : profile->message_eager_limit;
}

void matching_send(const envelope_t *model, const delays_t *delays, void *data, uint32_t flags)
{
    actor_t *actor = model->owner;
    job_t *job = actor->job;
    send_t *send = job_take(job, POOL_SEND, sizeof *send);
    *send = (send_t){.envelope = *model, .data = data, .completes_late = !(flags & FLAG_BUFFERED)};
    send->envelope.sends = true;
    message_t *message = &send->message;
    message_init(message, actor, &job->actors[model->partner]);
    send->rendezvous = model->bytes > eager_limit(job->profile, message);
    send->wants_ack = (flags & FLAG_SYNCHRONOUS) && !send->rendezvous && send->completes_late;
    actor_charge_packing(actor, model->bytes, model->blocks);
    message->delays = *delays;

    if (!send->completes_late) {
        end_loan(send);
        model->on_complete(&send->envelope, &(delays_t){0}, NULL);
    }
    if (send->rendezvous || send->wants_ack)
        set_unmatched(&send->envelope, &send->envelope);
    else if (send->completes_late)
        message->on_sent = complete_send;
    if (!send->rendezvous)
        message_charge_copy(message, actor, model->bytes);
    if (model->is_flag)
        message_flag(message, envelope_arrives);
    else
        message_post(message, send->rendezvous ? 0 : model->bytes, BY_SOFTWARE, envelope_arrives);
}

send_t *matching_find(actor_t *actor, const address_t *address)
{
    match_entry_t *entry = match_queue_find(&actor->unexpected, MATCH_SENDS, address);
    return entry ? send_of((envelope_t *)entry) : NULL;
}

void matching_take(send_t *send)
{
    actor_t *actor = send->message.to;
    match_queue_remove(&actor->unexpected, MATCH_SENDS, &send->envelope.entry);
    send->queued = false;
    if (send->envelope.entry.address.context > 0)
        actor->unexpected_count--;
}

void matching_receive(const envelope_t *model, const delays_t *delays, uint64_t buffer, send_t *send)
{
    actor_t *actor = model->owner;
    receive_t *receive = job_take(actor->job, POOL_RECEIVE, sizeof *receive);
    *receive = (receive_t){*model, buffer, delays ? delays->began : actor_now(actor),
                           delays ? delays->late_rank : actor->rank};
    if (!send && (send = matching_find(actor, &model->entry.address)))
        matching_take(send);
    if (send) {
        match(send, receive);
        return;
    }
    match_queue_add(&actor->posted, MATCH_RECEIVES, &receive->envelope.entry);
    set_unmatched(&receive->envelope, &receive->envelope);
}

static const completion_t cancelled = {.source = ANY_PEER, .tag = ANY_TAG, .cancelled = true};

static void end_cancel(message_t *message)
{
    send_t *send = ((control_t *)message)->subject;
    send->cancelling = false;
    if (!send->receive && !send->set_aside) {
        send->envelope.on_complete(&send->envelope, &message->delays, &cancelled);
        send->delivered = true;
    }
    if (send->delivered)
        free_send(send);
    control_free((control_t *)message);
}

/* It follows the envelope, so that one is queued by now unless it was matched. */
static void withdraw(message_t *message)
{
    send_t *send = ((control_t *)message)->subject;
    if (send->queued)
        matching_take(send);
    message_answer(message, 0, end_cancel);
}

/* A rank's message to itself needs no word from another. One that is still under way is dropped when it arrives. */
static void cancel_own(send_t *send)
{
    if (send->receive || send->set_aside)
        return;
    send->envelope.on_complete(&send->envelope, &(delays_t){0}, &cancelled);
    send->is_withdrawn = true;
    if (send->queued) {
        matching_take(send);
        free_send(send);
    }
}

void matching_cancel(envelope_t *envelope)
{
    actor_t *actor = envelope->owner;
    set_unmatched(envelope, NULL);
    if (!envelope->sends) {
        match_queue_remove(&actor->posted, MATCH_RECEIVES, &envelope->entry);
        complete_receive((receive_t *)envelope, &(delays_t){0}, &cancelled);
        return;
    }
    send_t *send = send_of(envelope);
    if (envelope->partner == actor->rank) {
        cancel_own(send);
        return;
    }
    send->cancelling = true;
    message_post(&control_new(actor, &actor->job->actors[envelope->partner], send)->message, 0, BY_SOFTWARE, withdraw);
}

void matching_explain(const envelope_t *envelope, GString *text)
{
    if (envelope->sends)
        g_string_append_printf(text, "for rank %d to receive its message", envelope->partner);
    else if (envelope->partner == NO_RANK)
        g_string_append(text, "for a message from any rank");
    else
        g_string_append_printf(text, "for a message from rank %d", envelope->partner);
    if (envelope->entry.address.tag != ANY_TAG)
        g_string_append_printf(text, " with tag %d", envelope->entry.address.tag);
}
