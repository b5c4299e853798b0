/* Flushes. Under rma.completion=ack they send nothing, and wait for each operation's own answer. Under
 * rma.completion=flush, software answers a request that follows the operations, or is piggybacked on their fragment:
 *
 *   O -- put, put, ..., flush --> T
 *   O <------- answer ----------- T    once all that came before it is applied
 */
#include "rma/flush.h"

#include "engine/collective.h"
#include "rma/lock.h"

void flush_peer(peer_t *peer, sync_action_t action)
{
    bool locks = peer->access == ACCESS_DEFERRED;
    if (action == SYNC_FLUSH && !peer->unflushed)
        action = SYNC_NONE;
    if (!locks && !peer->fragment_bytes && action == SYNC_NONE)
        return;

    sync_message_t *sync = RMA_CONTROL_NEW(sync_message_t, peer->origin, peer->target);
    sync->control.peer = peer;
    sync->locks = locks;
    sync->exclusive = peer->exclusive;
    sync->action = action;
    sync->operations = peer->fragment;
    sync->after = peer->launched;
    peer->users++;
    if (locks)
        peer_set_access(peer, ACCESS_REQUESTED);
    if (action == SYNC_FLUSH || action == SYNC_UNLOCK) {
        /* The request itself is pending too. */
        sync->confirms = peer->unconfirmed + 1;
        peer_add_pending(peer, 1, 0);
        peer->unconfirmed = 0;
        peer->unflushed = false;
    }
    if (action == SYNC_COMPLETE)
        sync->control.message.delays = (delays_t){.began = actor_now(peer->origin->actor), .late = WAIT_LATE_COMPLETE};
    peer->origin->actor->due += action == SYNC_UNLOCK;
    int64_t bytes = peer->fragment_bytes;
    peer->fragment = (operation_list_t){0};
    peer->fragment_bytes = 0;
    sync_send(sync, bytes);
}

void flush_forget_unconfirmed(part_t *origin)
{
    for (GList *link = origin->peers.head, *next; link; link = next) {
        peer_t *peer = link->data;
        next = link->next;
        peer_add_pending(peer, -peer->unconfirmed, 0);
        peer->unconfirmed = 0;
        peer->unflushed = false;
        peer_free_if_idle(peer);
    }
}

static inline bool is_window_wide(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    return (command->kind != COMMAND_FLUSH && command->kind != COMMAND_UNLOCK) || command->peer == ANY_PEER ||
           window_profile(actor)->flush_scope == FLUSH_WINDOW;
}

static inline bool is_local(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    return command->kind == COMMAND_FLUSH && (command->flags & FLAG_LOCAL) &&
           window_profile(actor)->flush_local == FLUSH_LOCAL_LOCAL;
}

/* The command's own peer, or NULL if it names none or nothing is going on with it. */
static inline peer_t *named_peer(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    bool names_one = (command->kind == COMMAND_FLUSH || command->kind == COMMAND_UNLOCK) && command->peer != ANY_PEER;
    return names_one ? peer_lookup(window_part(actor), window_target(actor)) : NULL;
}

bool flush_await_grants(actor_t *actor)
{
    if (is_window_wide(actor))
        return window_part(actor)->locks_requested == 0;
    const peer_t *peer = named_peer(actor);
    return !peer || peer->access != ACCESS_REQUESTED;
}

static void send_for(actor_t *actor, peer_t *peer)
{
    /* A deferred lock request waits for more operations as long as it can. */
    if (peer->access == ACCESS_OPEN || (peer->access == ACCESS_DEFERRED && (!is_local(actor) || peer->pending_local)))
        flush_peer(peer, is_local(actor) ? SYNC_NONE : SYNC_FLUSH);
}

bool flush_send(actor_t *actor)
{
    const profile_t *profile = window_profile(actor);
    if (profile->rma_completion == COMPLETION_ACK && !profile->rma_fragment &&
        !window_part(actor)->window->lock_ops->piggybacks_request)
        return true;
    peer_t *peer = named_peer(actor);
    if (is_window_wide(actor))
        for (GList *link = window_part(actor)->peers.head; link; link = link->next)
            send_for(actor, link->data);
    else if (peer)
        send_for(actor, peer);
    return true;
}

bool flush_await(actor_t *actor)
{
    const part_t *part = window_part(actor);
    if (!flush_await_grants(actor))
        return false;
    if (is_window_wide(actor))
        return (is_local(actor) ? part->pending_local : part->pending) == 0;
    const peer_t *peer = named_peer(actor);
    return !peer || (is_local(actor) ? peer->pending_local : peer->pending) == 0;
}

void flush_explain(const actor_t *actor, GString *text)
{
    const part_t *part = window_part(actor);
    for (const GList *link = part->peers.head; link; link = link->next) {
        const peer_t *peer = link->data;
        if (peer->access != ACCESS_REQUESTED)
            continue;
        if (peer->holds)
            lock_explain_wait(peer->target, text);
        else
            g_string_append_printf(text, "for rank %d to post", peer->target->actor->rank);
        return;
    }
    for (const GList *link = part->peers.head; link; link = link->next) {
        const peer_t *peer = link->data;
        if (peer->pending) {
            g_string_append_printf(text, "for rank %d to serve its operations", peer->target->actor->rank);
            return;
        }
    }
    g_string_append(text, "for a target to answer");
}

void flush_explain_or_meet(const actor_t *actor, GString *text)
{
    (actor->due ? collective_explain : flush_explain)(actor, text);
}

static bool begin_flush(actor_t *actor)
{
    const part_t *part = window_part(actor);
    const peer_t *peer = named_peer(actor);
    actor_charge(actor, window_profile(actor)->flush_cost);
    return part->locked_all || (actor->order.command.peer == ANY_PEER ? part->locks > 0 : peer && peer->locked) ||
           actor_fail(actor, "it flushes without a lock");
}

void flush_install(job_t *job)
{
    static const step_t steps[] = {window_enter,        begin_flush, flush_await_grants, flush_send, flush_await,
                                   window_report_fault, NULL};
    job->plans[COMMAND_FLUSH] = (plan_t){steps, true, flush_explain};
}
