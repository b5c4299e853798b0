#include "rma/sync.h"

#include "rma/lock_protocol.h"
#include "rma/operation.h"
#include "rma/pscw.h"

static void answer_arrives(message_t *message)
{
    sync_message_t *sync = (sync_message_t *)message;
    rma_control_charge_signal(message);
    actor_note(message->to, &message->delays, message->from->rank);
    if (sync->locks)
        lock_granted(sync->control.origin, sync->control.target, &message->delays);
    if (sync->confirms)
        peer_add_pending(sync->control.peer, -sync->confirms, 0);
    if (sync->action == SYNC_UNLOCK)
        actor_end_due(message->to, message->thread);
    rma_control_free(&sync->control);
}

static void act(sync_message_t *sync)
{
    message_t *message = &sync->control.message;
    part_t *target = sync->control.target;
    bool unlocks = sync->action == SYNC_UNLOCK, exclusive = sync->exclusive;
    /* An answer that confirms data goes first. Otherwise the next holder is the one who has waited longer. */
    bool grants_first = !sync->confirms;
    if (unlocks)
        target->released_by = sync->control.origin->actor->rank;
    if (unlocks && grants_first)
        target->window->lock_ops->serve_release(target, exclusive);
    if (sync->action == SYNC_COMPLETE)
        pscw_origin_completed(target, message);
    if (sync->locks || sync->action == SYNC_FLUSH || unlocks)
        message_answer(message, 0, answer_arrives);
    else
        rma_control_free(&sync->control);
    if (unlocks && !grants_first)
        target->window->lock_ops->serve_release(target, exclusive);
}

void sync_serve(sync_message_t *sync)
{
    for (operation_t *operation; (operation = operation_list_take(&sync->operations));) {
        operation->message.delays = sync->control.message.delays;
        software_unpack(operation);
    }
    peer_t *peer = sync->control.peer;
    if (sync->action == SYNC_NONE || !peer || peer->applied >= sync->after) {
        act(sync);
        return;
    }
    sync->control.message.next = (message_t *)peer->postponed;
    peer->postponed = sync;
}

void sync_resume_postponed(peer_t *peer, const delays_t *delays)
{
    sync_message_t *sync = g_steal_pointer(&peer->postponed);
    while (sync) {
        sync_message_t *next = (sync_message_t *)sync->control.message.next;
        delays_t *own = &sync->control.message.delays;
        own->progress = delays->progress;
        own->target_busy = delays->target_busy;
        own->queueing = delays->queueing;
        sync_serve(sync);
        sync = next;
    }
}

static void arrives(message_t *message)
{
    sync_message_t *sync = (sync_message_t *)message;
    if ((sync->locks || sync->action == SYNC_UNLOCK) && !message->is_local)
        actor_charge(message->to, message->to->job->profile->lock_serve);
    if (sync->locks)
        sync->control.target->window->lock_ops->serve_request(sync);
    else
        sync_serve(sync);
}

void sync_send(sync_message_t *sync, int64_t bytes)
{
    const profile_t *profile = sync->control.origin->window->job->profile;
    bool has_header = sync->locks || sync->action != SYNC_NONE;
    message_post(&sync->control.message, bytes + (has_header ? profile->rma_header : 0), BY_SOFTWARE, arrives);
}

/* The bits of a variant of a bare request or release, or of its answer. */
enum { LOCKS = 1, EXCLUSIVE = 2, ANSWERS = 4 };

/* The subject is the destination's part, and the rank the source's. The gist keeps the window, as the message did. */
static message_gist_t dissolve(message_t *message)
{
    sync_message_t *sync = (sync_message_t *)message;
    part_t *from = message->answers ? sync->control.target : sync->control.origin;
    part_t *to = message->answers ? sync->control.origin : sync->control.target;
    message_gist_t gist = {to, (int)(from - to->window->parts),
                           sync->locks * LOCKS | sync->exclusive * EXCLUSIVE | message->answers * ANSWERS};
    to->window->references++;
    rma_control_free(&sync->control);
    return gist;
}

static message_t *rebuild(message_gist_t gist)
{
    part_t *to = gist.subject, *from = &to->window->parts[gist.rank];
    bool answers = gist.variant & ANSWERS;
    sync_message_t *sync = RMA_CONTROL_NEW(sync_message_t, answers ? to : from, answers ? from : to);
    to->window->references--;
    sync->locks = gist.variant & LOCKS;
    sync->exclusive = gist.variant & EXCLUSIVE;
    sync->action = sync->locks ? SYNC_NONE : SYNC_UNLOCK;
    sync->control.message.handler = answers ? answer_arrives : arrives;
    if (answers)
        message_turn(&sync->control.message);
    return &sync->control.message;
}

static const message_kind_t bare = {dissolve, rebuild};

void sync_send_lock(part_t *origin, part_t *target, bool exclusive)
{
    sync_message_t *sync = RMA_CONTROL_NEW(sync_message_t, origin, target);
    sync->control.message.kind = &bare;
    sync->locks = true;
    sync->exclusive = exclusive;
    sync_send(sync, 0);
}

void sync_send_unlock(part_t *origin, part_t *target, bool exclusive)
{
    sync_message_t *sync = RMA_CONTROL_NEW(sync_message_t, origin, target);
    sync->control.message.kind = &bare;
    sync->action = SYNC_UNLOCK;
    sync->exclusive = exclusive;
    origin->actor->due++;
    sync_send(sync, 0);
}
