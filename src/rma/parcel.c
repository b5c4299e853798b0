#include "rma/parcel.h"

#include "rma/lock.h"
#include "rma/operation.h"
#include "rma/pscw.h"

parcel_t *parcel_new(part_t *origin, part_t *target)
{
    parcel_t *parcel = job_take(origin->window->job, POOL_PARCEL, sizeof *parcel);
    *parcel = (parcel_t){.link.data = parcel, .origin = origin, .target = target};
    message_init(&parcel->message, origin->actor, target->actor);
    origin->window->references++;
    return parcel;
}

void parcel_free(parcel_t *parcel)
{
    window_t *window = parcel->origin->window;
    if (parcel->peer) {
        parcel->peer->users--;
        peer_settle(parcel->peer);
    }
    pool_give(&window->job->pools[POOL_PARCEL], parcel);
    window_release(window);
}

void parcel_end_due(message_t *message)
{
    message->to->due--;
    actor_note(message->to, &message->delays, message->from->rank);
    parcel_free((parcel_t *)message);
}

static void answer_arrives(message_t *message)
{
    parcel_t *parcel = (parcel_t *)message;
    actor_note(message->to, &message->delays, message->from->rank);
    if (parcel->locks)
        lock_granted(parcel->origin, parcel->target, &message->delays);
    if (parcel->confirms)
        peer_add_pending(parcel->peer, -parcel->confirms, 0);
    message->to->due -= parcel->closing == CLOSE_UNLOCK;
    parcel_free(parcel);
}

static void close_parcel(parcel_t *parcel)
{
    message_t *message = &parcel->message;
    part_t *target = parcel->target;
    bool unlocks = parcel->closing == CLOSE_UNLOCK, exclusive = parcel->exclusive;
    /* An answer that confirms data goes first. Otherwise the next holder is the one who has waited longer. */
    bool grants_first = !parcel->confirms;
    if (unlocks && grants_first)
        lock_queue_release(target, exclusive);
    if (parcel->closing == CLOSE_COMPLETE)
        pscw_origin_completed(target, message);
    if (parcel->locks || parcel->closing == CLOSE_FLUSH || unlocks)
        message_answer(message, 0, answer_arrives);
    else
        parcel_free(parcel);
    if (unlocks && !grants_first)
        lock_queue_release(target, exclusive);
}

static bool is_early(const parcel_t *parcel)
{
    return parcel->closing != CLOSE_NOTHING && parcel->peer && parcel->peer->applied < parcel->after;
}

void parcel_open(parcel_t *parcel)
{
    for (operation_t *operation; (operation = operation_list_take(&parcel->operations));) {
        operation->message.delays = parcel->message.delays;
        software_unpack(operation);
    }
    if (!is_early(parcel)) {
        close_parcel(parcel);
        return;
    }
    parcel->message.next = (message_t *)parcel->peer->early;
    parcel->peer->early = parcel;
}

void parcel_resume_early(peer_t *peer, const delays_t *delays)
{
    parcel_t *parcel = g_steal_pointer(&peer->early);
    while (parcel) {
        parcel_t *next = (parcel_t *)parcel->message.next;
        delays_t *own = &parcel->message.delays;
        own->progress = delays->progress;
        own->target_busy = delays->target_busy;
        own->queueing = delays->queueing;
        parcel_open(parcel);
        parcel = next;
    }
}

static void arrives(message_t *message)
{
    parcel_t *parcel = (parcel_t *)message;
    if ((parcel->locks || parcel->closing == CLOSE_UNLOCK) && !message->is_local)
        actor_charge(message->to, message->to->job->profile->lock_serve);
    if (parcel->locks)
        lock_queue_enter(parcel);
    else
        parcel_open(parcel);
}

void parcel_send(parcel_t *parcel, int64_t bytes)
{
    const profile_t *profile = parcel->origin->window->job->profile;
    bool has_request = parcel->locks || parcel->closing != CLOSE_NOTHING;
    message_post(&parcel->message, bytes + (has_request ? profile->rma_header : 0), BY_SOFTWARE, arrives);
}
