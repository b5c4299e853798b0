/* A guard is the lock in a host's memory under which CPUs accumulate: shm.accumulate-lock. A contender is an operation
 * that wants it, at a direct origin or at a target that serves it.
 *
 *   spinlock, one for each target              mutex, one for each window and host, as glibc makes it from a futex
 *   try --> failed: poll the line              try --> failed: mark it as contended, and make a system call
 *   release: all pollers fetch the line,               which sleeps if the mark is still there, or else returns
 *            and the oldest takes the lock     release: if it is marked, a system call wakes the oldest sleeper
 *
 * A released mutex is free for whoever tries first, and a contender that has failed takes it with the mark.
 *
 * Each try and each release is an atomic on the guard's cache line. Those go in the order in which they are booked, so
 * their outcome is known at once. But a holder may have less to do than the line takes to move. A real core then often
 * has released the guard before it gives up the line, so a second contender does not fail, and follows it at once. */
#include "engine/chain.h"
#include "rma/control.h"
#include "rma/direct.h"

/* Real timing varies, so no contender loses for ever. One that has failed this often polls, and is next. */
enum { PATIENCE = 64 };

typedef struct {
    line_name_t line;
    int holders;                /* two if one follows the other */
    simtime_t work, held_until; /* of the later one. `work` is SIMTIME_NEVER during a hand-over */
    bool is_contended;
    GQueue sleepers, pollers;
} guard_t;

typedef struct contender {
    rma_control_t control; /* it is never sent, but keeps the window */
    operation_t *operation;
    void (*done)(operation_t *operation);
    guard_t *guard;
    simtime_t *clock; /* the `server_free` that pays for it */
    simtime_t cached_time;
    simtime_t idle_since;
    struct contender *follower; /* the next that the same target serves */
    GList link;
    int failures;
    bool is_served;
    void (*next)(struct contender *contender);
} contender_t;

static actor_t *actor_of(const contender_t *contender)
{
    return (contender->is_served ? contender->control.target : contender->control.origin)->actor;
}

static bool is_mutex(const part_t *target)
{
    return target->window->profile->shm_accumulate_lock == GUARD_MUTEX;
}

static guard_t *guard_of(const part_t *target)
{
    window_t *window = target->window;
    int rank = target->actor->rank;
    void *key = GINT_TO_POINTER(is_mutex(target) ? window->job->setup.host_of[rank] : rank);
    if (!window->guards)
        window->guards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    guard_t *guard = g_hash_table_lookup(window->guards, key);
    if (!guard) {
        guard = g_new0(guard_t, 1);
        guard->line = part_line(target, LINE_OF_ACCUMULATE_LOCK);
        g_hash_table_insert(window->guards, key, guard);
    }
    return guard;
}

static void take_turn(void *argument)
{
    contender_t *contender = argument;
    actor_t *actor = actor_of(contender);
    bool is_served = contender->is_served;
    actor->server_free = contender->clock;
    actor->is_serving = is_served;
    simtime_t began = actor_ready(actor);
    contender->next(contender);
    if (is_served) {
        actor->served_until = actor_ready(actor);
        actor->served += actor->served_until - began;
    }
    actor->server_free = &actor->cpu_free;
    actor_resume(actor);
}

static void go_on_at(contender_t *contender, simtime_t time, void (*next)(contender_t *contender), chain_t chain)
{
    contender->next = next;
    job_schedule_after(actor_of(contender)->job, time, take_turn, contender, chain);
}

static void go_on(contender_t *contender, void (*next)(contender_t *contender))
{
    const actor_t *actor = actor_of(contender);
    go_on_at(contender, MAX(*contender->clock, actor_now(actor)), next, chain_of_work(actor, *contender->clock));
}

static void wait_among(contender_t *contender, GQueue *queue)
{
    contender->idle_since = actor_ready(actor_of(contender));
    g_queue_push_tail_link(queue, &contender->link);
}

static void end_wait(contender_t *contender, const actor_t *holder, simtime_t time,
                     void (*next)(contender_t *contender))
{
    time = MAX(time, contender->idle_since);
    contender->operation->message.delays.lock += time - contender->idle_since;
    actor_of(contender)->kept_from_mutex += contender->failures ? time - contender->idle_since : 0;
    contender->control.origin->actor->lock_holder = holder->rank;
    go_on_at(contender, time, next, chain_at_rank(actor_of(contender), chain_now(holder), time, ACTIVITY_LOCKING));
}

static void try_lock(contender_t *contender);
static void take_over(contender_t *contender);

static void hand_over(guard_t *guard, const actor_t *holder, simtime_t released)
{
    contender_t *oldest = g_queue_peek_head(&guard->pollers);
    simtime_t seen = actor_poll_line(actor_of(oldest), guard->line, released);
    g_queue_pop_head_link(&guard->pollers);
    for (const GList *link = guard->pollers.head; link; link = link->next)
        actor_poll_line(actor_of(link->data), guard->line, released);
    guard->work = SIMTIME_NEVER;
    end_wait(oldest, holder, seen, take_over);
}

static void unlock(guard_t *guard, actor_t *actor)
{
    const profile_t *profile = actor->job->profile;
    actor_charge_line(actor, guard->line, true);
    simtime_t released = actor_ready(actor);
    if (guard->pollers.length) {
        hand_over(guard, actor, released);
        return;
    }
    if (guard->sleepers.length && guard->is_contended)
        end_wait(g_queue_pop_head_link(&guard->sleepers)->data, actor, released + profile->shm_mutex_wake, try_lock);
    if (guard->is_contended)
        actor_stall(actor, profile->shm_mutex_call, WAIT_LOCK);
    guard->holders = 0;
    guard->is_contended = false;
}

static void leave(contender_t *contender)
{
    if (contender->guard->holders > 1)
        contender->guard->holders--;
    else
        unlock(contender->guard, actor_of(contender));
    contender->done(contender->operation);
    if (contender->follower)
        go_on(contender->follower, try_lock);
    else if (contender->is_served)
        contender->control.target->last_contender = NULL;
    rma_control_free(&contender->control);
}

static void enter(contender_t *contender)
{
    guard_t *guard = contender->guard;
    actor_t *actor = actor_of(contender);
    const profile_t *profile = operation_profile(contender->operation);
    bool has_datatypes = !command_has(contender->operation->kind, TRAIT_ONE_ELEMENT);
    simtime_t hold = profile->shm_accumulate_hold + (has_datatypes ? profile->shm_datatype_cost : 0);
    actor_charge(actor, hold);
    direct_charge_access(actor, contender->operation, contender->cached_time);
    guard->is_contended |= contender->failures > 0;
    guard->work = hold + contender->cached_time;
    guard->held_until = actor_ready(actor);
    go_on(contender, leave);
}

static void take_over(contender_t *contender)
{
    actor_charge_line(actor_of(contender), contender->guard->line, true);
    enter(contender);
}

/* The kernel looks at the mutex halfway through the call. */
static void spend_half_a_call(contender_t *contender, void (*next)(contender_t *contender))
{
    actor_t *actor = actor_of(contender);
    simtime_t half = actor->job->profile->shm_mutex_call / 2;
    actor->kept_from_mutex += half;
    actor_stall(actor, half, WAIT_LOCK);
    go_on(contender, next);
}

static void sleep_if_contended(contender_t *contender)
{
    if (contender->guard->is_contended)
        wait_among(contender, &contender->guard->sleepers);
    else
        spend_half_a_call(contender, try_lock);
}

static bool may_follow(const guard_t *guard, simtime_t line_latency)
{
    return guard->holders == 1 && guard->work < line_latency && !guard->is_contended && !guard->pollers.length;
}

static void try_lock(contender_t *contender)
{
    guard_t *guard = contender->guard;
    actor_t *actor = actor_of(contender);
    simtime_t latency = actor_charge_line(actor, guard->line, true);
    if (!guard->holders || may_follow(guard, latency)) {
        if (guard->holders++ && guard->held_until > actor_ready(actor))
            actor_stall(actor, guard->held_until - actor_ready(actor), WAIT_LOCK);
        enter(contender);
    } else if (!is_mutex(contender->control.target) || ++contender->failures >= PATIENCE) {
        wait_among(contender, &guard->pollers);
    } else {
        guard->is_contended = true;
        spend_half_a_call(contender, sleep_if_contended);
    }
}

void guard_run(actor_t *actor, operation_t *operation, simtime_t cached_time, void (*done)(operation_t *operation))
{
    part_t *target = operation->peer->target;
    contender_t *contender = RMA_CONTROL_NEW(contender_t, operation->peer->origin, target), *ahead = NULL;
    contender->operation = operation;
    contender->done = done;
    contender->guard = guard_of(target);
    contender->clock = actor->server_free;
    contender->cached_time = cached_time;
    contender->link.data = contender;
    contender->is_served = operation->path != PATH_DIRECT;
    if (contender->is_served) {
        ahead = target->last_contender;
        target->last_contender = contender;
    }
    if (ahead)
        ahead->follower = contender;
    else
        go_on(contender, try_lock);
}
