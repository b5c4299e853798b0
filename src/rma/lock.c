/* The lock and unlock calls, under any lock.protocol. MPI_MODE_NOCHECK takes no lock at all. */
#include "rma/lock.h"

#include "rma/flush.h"
#include "rma/operation.h"

#define PROTOCOL_AT(constant, word, table) [constant] = &(table),
static const lock_ops_t *const protocols[] = {LOCK_PROTOCOLS(PROTOCOL_AT)};

void lock_init_window(window_t *window)
{
    window->lock_ops = protocols[window->profile->lock_protocol];
    window->lock_state = window->lock_ops->new_state(window);
}

void lock_peer(peer_t *peer, bool exclusive)
{
    const lock_ops_t *protocol = peer->origin->window->lock_ops;
    peer->holds = true;
    peer->exclusive = exclusive;
    bool defers = protocol->piggybacks_request && !parts_share_host(peer->origin, peer->target);
    peer_set_access(peer, defers ? ACCESS_DEFERRED : ACCESS_REQUESTED);
    if (!defers)
        protocol->request(peer->origin, peer->target, exclusive);
}

void lock_granted(part_t *origin, part_t *target, const delays_t *delays)
{
    actor_t *actor = origin->actor;
    const record_t *record = &actor->record;
    bool on_window = record->window == origin->window->number &&
                     (record->peer == NO_RANK || (target && record->peer == target->actor->rank));
    /* What the rank has waited for the grant must not be blamed again on the operations that follow it. */
    if (actor->blocked && on_window) {
        actor_account(actor);
        delays = &actor->delays;
    }
    if (origin->holds_all) {
        actor_end_due(actor, origin->locking_thread);
        return;
    }
    operation_launch_held(peer_lookup(origin, target), delays);
}

void lock_report_queue(const part_t *target, int length)
{
    const window_t *window = target->window;
    for (observer_t *observer = window->job->observers; observer; observer = observer->next)
        if (observer->lock_queue)
            observer->lock_queue(observer, window->job->events->now, window->number, target->actor->rank, length);
}

static bool open_lock_epoch(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    part_t *origin = window_part(actor);
    peer_t *peer = peer_get(origin, window_target(actor));
    if (peer->locked || origin->locked_all)
        return actor_fail(actor, "it has locked rank %d already", command->peer);
    actor_charge(actor, window_profile(actor)->lock_cost);
    origin->locks++;
    peer->locked = true;
    peer->exclusive = command->flags & FLAG_EXCLUSIVE;
    if (!(command->flags & ASSERT_NOCHECK))
        lock_peer(peer, peer->exclusive);
    actor->subject = peer;
    return true;
}

/* A lazy lock still has to be held on return where loads and stores may follow. */
static bool await_grant(actor_t *actor)
{
    const peer_t *peer = actor->subject;
    bool lazy = peer->origin->window->lock_ops->is_lazy && !parts_share_host(peer->origin, peer->target);
    return lazy || peer->access == ACCESS_OPEN;
}

static void send_piggybacked_unlock(peer_t *peer)
{
    if (peer->holds)
        flush_peer(peer, SYNC_UNLOCK);
    peer->holds = false;
}

static void send_unlock(peer_t *peer)
{
    if (peer->holds)
        peer->origin->window->lock_ops->release(peer->origin, peer->target, peer->exclusive);
    peer->holds = peer->locked = false;
    peer_free_if_idle(peer);
}

/* Visits the peer of an unlock, or all of them for an unlock_all. */
static bool for_unlocked_peers(actor_t *actor, void (*visit)(peer_t *peer))
{
    if (actor->subject) {
        visit(actor->subject);
        return true;
    }
    for (GList *link = window_part(actor)->peers.head, *next; link; link = next) {
        next = link->next;
        visit(link->data);
    }
    return true;
}

bool lock_send_piggybacked_unlocks(actor_t *actor)
{
    bool piggybacks = window_profile(actor)->rma_completion == COMPLETION_FLUSH &&
                      window_part(actor)->window->lock_ops->piggybacks_unlock;
    actor->has_more_to_send = !piggybacks && window_part(actor)->window->lock_ops->serve_release;
    return !piggybacks || for_unlocked_peers(actor, send_piggybacked_unlock);
}

bool lock_send_unlocks(actor_t *actor)
{
    actor->has_more_to_send = false;
    return for_unlocked_peers(actor, send_unlock);
}

static bool close_lock_epoch(actor_t *actor)
{
    const profile_t *profile = window_profile(actor);
    part_t *origin = window_part(actor);
    peer_t *peer = actor->subject = peer_lookup(origin, window_target(actor));
    if (!peer || !peer->locked)
        return actor_fail(actor, "it has not locked rank %d", actor->order.command.peer);
    origin->locks--;
    actor_charge(actor, profile->lock_unlock_cost + (peer->exclusive ? profile->lock_exclusive_unlock_cost : 0));
    return true;
}

static bool holds_lock_of(const part_t *origin, const part_t *target)
{
    const peer_t *peer = peer_lookup(origin, target);
    bool taking_all = origin->actor->order.command.kind == COMMAND_LOCK_ALL && origin->actor->blocked;
    return (origin->holds_all && !taking_all) || (peer && peer->holds && peer->access == ACCESS_OPEN);
}

void lock_explain_wait(const part_t *target, GString *text)
{
    const window_t *window = target->window;
    g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(int));
    for (int rank = 0; rank < window->size; rank++)
        if (holds_lock_of(&window->parts[rank], target))
            g_array_append_val(holders, window->parts[rank].actor->rank);
    g_string_append_printf(text, "for the lock that guards rank %d's part of window %d", target->actor->rank,
                           window->number);
    if (holders->len)
        job_list_ranks(g_string_append(text, ", held by "), holders);
}

void lock_install(job_t *job)
{
    static const step_t locking[] = {window_enter, open_lock_epoch, await_grant, NULL};
    static const step_t unlocking[] = {
        window_enter, close_lock_epoch,  flush_await_grants, lock_send_piggybacked_unlocks, flush_send,
        flush_await,  lock_send_unlocks, actor_await_due,    window_report_fault,           NULL};
    job->plans[COMMAND_LOCK] = (plan_t){locking, true, flush_explain};
    job->plans[COMMAND_UNLOCK] = (plan_t){unlocking, true, flush_explain};
}
