/* The lock and unlock calls, under any lock.protocol and lock.all. MPI_MODE_NOCHECK takes no lock at all. */
#include "rma/lock.h"

#include "rma/flush.h"
#include "rma/operation.h"

/* A fan-out lets its rank serve others between batches, and keeps the messages in flight few. */
enum { FAN_OUT_BATCH = 64 };

static int protocol_of(const part_t *part)
{
    return part->window->job->profile->lock_protocol;
}

static void request(part_t *origin, part_t *target, bool exclusive)
{
    if (protocol_of(origin) == LOCK_ATOMIC) {
        lock_atomic_take(origin, target, exclusive);
        return;
    }
    parcel_t *parcel = parcel_new(origin, target);
    parcel->locks = true;
    parcel->exclusive = exclusive;
    parcel_send(parcel, 0);
}

static void release(part_t *origin, part_t *target, bool exclusive)
{
    if (protocol_of(origin) == LOCK_ATOMIC) {
        lock_atomic_release(origin, target, exclusive);
        return;
    }
    parcel_t *parcel = parcel_new(origin, target);
    parcel->closing = CLOSE_UNLOCK;
    parcel->exclusive = exclusive;
    origin->actor->due++;
    parcel_send(parcel, 0);
}

void lock_peer(peer_t *peer, bool exclusive)
{
    peer->holds = true;
    peer->exclusive = exclusive;
    bool defers = protocol_of(peer->origin) == LOCK_PIGGYBACK && !parts_share_host(peer->origin, peer->target);
    peer_set_access(peer, defers ? ACCESS_DEFERRED : ACCESS_REQUESTED);
    if (!defers)
        request(peer->origin, peer->target, exclusive);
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
        actor->due--;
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
    actor_charge(actor, actor->job->profile->lock_cost);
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
    int protocol = protocol_of(peer->origin);
    bool lazy = (protocol == LOCK_LAZY || protocol == LOCK_PIGGYBACK) && !parts_share_host(peer->origin, peer->target);
    return lazy || peer->access == ACCESS_OPEN;
}

static bool unlock_rides(const actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    return profile->rma_completion == COMPLETION_FLUSH &&
           (profile->lock_protocol == LOCK_LAZY || profile->lock_protocol == LOCK_PIGGYBACK);
}

static void send_riding_unlock(peer_t *peer)
{
    if (peer->holds)
        flush_peer(peer, CLOSE_UNLOCK);
    peer->holds = false;
}

static void send_unlock(peer_t *peer)
{
    if (peer->holds)
        release(peer->origin, peer->target, peer->exclusive);
    peer->holds = peer->locked = false;
    peer_settle(peer);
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

static bool send_riding_unlocks(actor_t *actor)
{
    return !unlock_rides(actor) || for_unlocked_peers(actor, send_riding_unlock);
}

static bool send_unlocks(actor_t *actor)
{
    return for_unlocked_peers(actor, send_unlock);
}

static bool close_lock_epoch(actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    part_t *origin = window_part(actor);
    peer_t *peer = actor->subject = peer_lookup(origin, window_target(actor));
    if (!peer || !peer->locked)
        return actor_fail(actor, "it has not locked rank %d", actor->order.command.peer);
    origin->locks--;
    actor_charge(actor, profile->lock_unlock_cost + (peer->exclusive ? profile->lock_exclusive_unlock_cost : 0));
    return true;
}

static bool open_all_epoch(actor_t *actor)
{
    part_t *origin = window_part(actor);
    const profile_t *profile = actor->job->profile;
    if (origin->locked_all || origin->locks)
        return actor_fail(actor, "it holds a lock on the window already");
    actor_charge(actor, profile->lock_cost);
    origin->locked_all = true;
    if (actor->order.command.flags & ASSERT_NOCHECK)
        return true;
    origin->locks_on_demand = profile->lock_all == LOCK_ALL_ON_DEMAND;
    origin->holds_all = !origin->locks_on_demand;
    if (origin->locks_on_demand)
        lock_peer(peer_get(origin, origin), false);
    if (profile->lock_all == LOCK_ALL_LEADER) {
        actor->due++;
        lock_atomic_take_all(origin);
    }
    return true;
}

/* Asks for, or releases, a shared lock at every rank in turn. */
static bool visit_every_rank(actor_t *actor)
{
    part_t *origin = window_part(actor);
    int mode = actor->job->profile->lock_all;
    if (!origin->holds_all || mode == LOCK_ALL_LEADER)
        return true;
    for (int sent = 0; actor->cursor < origin->window->size; sent++) {
        if (mode == LOCK_ALL_SEQUENTIAL ? actor->due > 0 : sent >= FAN_OUT_BATCH && actor->cpu_free > actor_now(actor))
            return false;
        part_t *target = &origin->window->parts[actor->cursor++];
        if (actor->order.command.kind == COMMAND_LOCK_ALL) {
            actor->due++;
            request(origin, target, false);
        } else {
            release(origin, target, false);
        }
    }
    return true;
}

static bool close_all_epoch(actor_t *actor)
{
    actor->subject = NULL;
    actor_charge(actor, actor->job->profile->lock_unlock_cost);
    return window_part(actor)->locked_all || actor_fail(actor, "it has not called lock_all");
}

static bool forget_all(actor_t *actor)
{
    part_t *origin = window_part(actor);
    if (origin->holds_all && actor->job->profile->lock_all == LOCK_ALL_LEADER)
        lock_atomic_release_all(origin);
    origin->locked_all = origin->holds_all = origin->locks_on_demand = false;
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
    g_string_append_printf(text, "for the lock on rank %d of window %d", target->actor->rank, window->number);
    if (holders->len)
        job_list_ranks(g_string_append(text, ", held by "), holders);
}

static void explain_lock_all(const actor_t *actor, GString *text)
{
    const window_t *window = window_part(actor)->window;
    for (int rank = 0; rank < window->size; rank++) {
        const lock_word_t *lock = &window->parts[rank].lock;
        if (lock->writers || lock->waiting.length) {
            lock_explain_wait(&window->parts[rank], text);
            return;
        }
    }
    flush_explain(actor, text);
}

void lock_install(job_t *job)
{
    static const step_t locking[] = {window_enter, open_lock_epoch, await_grant, NULL};
    static const step_t unlocking[] = {
        window_enter, close_lock_epoch, flush_await_grants, send_riding_unlocks, flush_send,
        flush_await,  send_unlocks,     actor_await_due,    window_report_fault, NULL};
    static const step_t locking_all[] = {window_enter,    open_all_epoch,     visit_every_rank,
                                         actor_await_due, flush_await_grants, NULL};
    static const step_t unlocking_all[] = {window_enter,    close_all_epoch, flush_await_grants,  send_riding_unlocks,
                                           flush_send,      flush_await,     send_unlocks,        visit_every_rank,
                                           actor_await_due, forget_all,      window_report_fault, NULL};
    job->plans[COMMAND_LOCK] = (plan_t){locking, true, flush_explain};
    job->plans[COMMAND_UNLOCK] = (plan_t){unlocking, true, flush_explain};
    job->plans[COMMAND_LOCK_ALL] = (plan_t){locking_all, true, explain_lock_all};
    job->plans[COMMAND_UNLOCK_ALL] = (plan_t){unlocking_all, true, flush_explain};
}
