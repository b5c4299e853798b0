/* The lock_all and unlock_all calls. lock.all chooses what they ask of the window's lock protocol:
 *
 *   fan-out      a shared lock at every rank, all asked for at once
 *   sequential   the same, but each is granted before the next is asked for
 *   on-demand    the rank's own lock, and any other with the first operation that needs it
 *   leader       one lock on the whole window
 *
 * MPI_MODE_NOCHECK takes no lock at all. */
#include "rma/flush.h"
#include "rma/lock.h"

/* A fan-out lets its rank serve others between batches, and keeps the messages in flight few. */
enum { FAN_OUT_BATCH = 64 };

typedef struct {
    void (*begin)(part_t *origin);
    /* NULL if it does not visit every rank. Else whether it must wait now, after `sent` visits in a row. */
    bool (*must_pause)(const actor_t *actor, int sent);
    /* NULL, or releases what `begin` has taken. */
    void (*end)(part_t *origin);
} strategy_t;

static void begin_visits(part_t *origin)
{
    origin->holds_all = true;
}

static bool batch_is_full(const actor_t *actor, int sent)
{
    return sent >= FAN_OUT_BATCH && actor->cpu_free > actor_now(actor);
}

static bool answer_is_due(const actor_t *actor, G_GNUC_UNUSED int sent)
{
    return actor->due > 0;
}

static void begin_on_demand(part_t *origin)
{
    origin->locks_on_demand = true;
    lock_peer(peer_get(origin, origin), false);
}

static void lock_window(part_t *origin)
{
    origin->holds_all = true;
    origin->actor->due++;
    origin->window->lock_ops->request_all(origin);
}

static void unlock_window(part_t *origin)
{
    origin->window->lock_ops->release_all(origin);
}

static const strategy_t *strategy_of(const actor_t *actor)
{
    static const strategy_t strategies[] = {
        [LOCK_ALL_FAN_OUT] = {.begin = begin_visits, .must_pause = batch_is_full},
        [LOCK_ALL_SEQUENTIAL] = {.begin = begin_visits, .must_pause = answer_is_due},
        [LOCK_ALL_ON_DEMAND] = {.begin = begin_on_demand},
        [LOCK_ALL_LEADER] = {.begin = lock_window, .end = unlock_window},
    };
    return &strategies[window_profile(actor)->lock_all];
}

static bool open_epoch(actor_t *actor)
{
    part_t *origin = window_part(actor);
    if (origin->locked_all || origin->locks)
        return actor_fail(actor, "it holds a lock on the window already");
    actor_charge(actor, window_profile(actor)->lock_cost);
    origin->locked_all = true;
    origin->locking_thread = actor->order.command.thread;
    if (!(actor->order.command.flags & ASSERT_NOCHECK))
        strategy_of(actor)->begin(origin);
    return true;
}

/* Asks for, or releases, a shared lock at every rank in turn. */
static bool visit_every_rank(actor_t *actor)
{
    part_t *origin = window_part(actor);
    window_t *window = origin->window;
    const strategy_t *strategy = strategy_of(actor);
    if (!origin->holds_all || !strategy->must_pause)
        return true;
    for (int sent = 0; actor->cursor < window->size; sent++) {
        if (strategy->must_pause(actor, sent))
            return false;
        part_t *target = &window->parts[actor->cursor++];
        if (actor->order.command.kind == COMMAND_LOCK_ALL) {
            actor->due++;
            window->lock_ops->request(origin, target, false);
        } else {
            window->lock_ops->release(origin, target, false);
        }
    }
    return true;
}

static bool close_epoch(actor_t *actor)
{
    actor->subject = NULL;
    actor_charge(actor, window_profile(actor)->lock_unlock_cost);
    return window_part(actor)->locked_all || actor_fail(actor, "it has not called lock_all");
}

static bool forget_epoch(actor_t *actor)
{
    part_t *origin = window_part(actor);
    if (origin->holds_all && strategy_of(actor)->end)
        strategy_of(actor)->end(origin);
    origin->locked_all = origin->holds_all = origin->locks_on_demand = false;
    return true;
}

static void explain_lock_all(const actor_t *actor, GString *text)
{
    const window_t *window = window_part(actor)->window;
    for (int rank = 0; rank < window->size; rank++) {
        if (window->lock_ops->keeps_readers_out(&window->parts[rank])) {
            lock_explain_wait(&window->parts[rank], text);
            return;
        }
    }
    flush_explain(actor, text);
}

void lock_all_install(job_t *job)
{
    static const step_t locking[] = {window_enter,    open_epoch,         visit_every_rank,
                                     actor_await_due, flush_await_grants, NULL};
    static const step_t unlocking[] = {
        window_enter,    close_epoch,  flush_await_grants,  lock_send_piggybacked_unlocks,
        flush_send,      flush_await,  lock_send_unlocks,   visit_every_rank,
        actor_await_due, forget_epoch, window_report_fault, NULL};
    job->plans[COMMAND_LOCK_ALL] = (plan_t){locking, true, explain_lock_all};
    job->plans[COMMAND_UNLOCK_ALL] = (plan_t){unlocking, true, flush_explain};
}
