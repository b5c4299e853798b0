/* Ticket locks, one at each target. They are first come first served, and the target's CPU takes no part.
 *
 *   inside a host                                        from another host
 *   O adds to the lock's cache line, and polls it        O -- fetch-and-add --> T's NIC
 *   a release adds to it too, after which every          O <------ turn ------- T's NIC    once its turn has come
 *   waiter fetches the line again, the oldest first      O ------- add -------> T's NIC    the release, not awaited
 *
 * A reader whose turn has come adds once more, to let in a reader behind it. The polls of a waiter on another host are
 * left out. */
#include "rma/direct.h"
#include "rma/lock_protocol.h"

enum { WORD_BYTES = 8 };

/* A window's state is one of these for each rank. */
typedef struct {
    int readers, writers;
    GQueue waiting;
} ticket_lock_t;

/* A request or a release. */
typedef struct {
    rma_control_t control;
    bool exclusive;
    GList link;
} claim_t;

static void *new_state(const window_t *window)
{
    return g_new0(ticket_lock_t, window->size);
}

static ticket_lock_t *lock_of(const part_t *target)
{
    return (ticket_lock_t *)target->window->lock_state + target->membership.rank;
}

static bool take_if_free(ticket_lock_t *lock, bool exclusive)
{
    bool is_free = lock->writers == 0 && (!exclusive || lock->readers == 0);
    *(exclusive ? &lock->writers : &lock->readers) += is_free;
    return is_free;
}

static void add_to_lock(part_t *origin, const part_t *target)
{
    actor_charge_line(origin->actor, part_line(target, LINE_OF_LOCK), true);
}

static void turn_arrives(message_t *message)
{
    claim_t *claim = (claim_t *)message;
    part_t *origin = claim->control.origin, *target = claim->control.target;
    if (message->is_local && !claim->exclusive)
        add_to_lock(origin, target);
    actor_note(origin->actor, &message->delays, target->actor->rank);
    lock_granted(origin, target, &message->delays);
    rma_control_free(&claim->control);
}

static void join_queue(claim_t *claim, simtime_t time)
{
    ticket_lock_t *lock = lock_of(claim->control.target);
    /* The turn adds its own time, which leaves the wait. */
    claim->control.message.delays.lock -= time;
    claim->link.data = claim;
    g_queue_push_tail_link(&lock->waiting, &claim->link);
    lock_report_queue(claim->control.target, (int)lock->waiting.length);
}

/* Returns when the waiter has seen a change that was made at `time`. */
static simtime_t poll_lock(const claim_t *claim, simtime_t time)
{
    const rma_control_t *control = &claim->control;
    return control->message.is_local
               ? actor_poll_line(control->origin->actor, part_line(control->target, LINE_OF_LOCK), time)
               : time;
}

static void give_turn(claim_t *claim, simtime_t time)
{
    message_t *message = &claim->control.message;
    time = poll_lock(claim, time);
    message->delays.lock += time;
    if (message->is_local) {
        message_turn(message);
        message_appear_at(message, time, turn_arrives);
    } else {
        message_answer(message, WORD_BYTES, turn_arrives);
    }
}

static void apply_release(const part_t *origin, const part_t *target, bool exclusive, simtime_t time)
{
    ticket_lock_t *lock = lock_of(target);
    *(exclusive ? &lock->writers : &lock->readers) -= 1;
    for (claim_t *head; (head = g_queue_peek_head(&lock->waiting)) && take_if_free(lock, head->exclusive);) {
        g_queue_pop_head_link(&lock->waiting);
        lock_report_queue(target, (int)lock->waiting.length);
        head->control.origin->actor->lock_holder = origin->actor->rank;
        give_turn(head, time);
    }
    for (const GList *link = lock->waiting.head; link && actor_shares_memory(target->actor); link = link->next)
        poll_lock(link->data, time);
}

static bool draw_ticket(const claim_t *claim)
{
    ticket_lock_t *lock = lock_of(claim->control.target);
    return lock->waiting.length == 0 && take_if_free(lock, claim->exclusive);
}

static void request_arrives(message_t *message)
{
    if (draw_ticket((claim_t *)message))
        message_answer(message, WORD_BYTES, turn_arrives);
    else
        join_queue((claim_t *)message, actor_now(message->to));
}

static void request_lock(part_t *origin, part_t *target, bool exclusive)
{
    claim_t *claim = RMA_CONTROL_NEW(claim_t, origin, target);
    message_t *message = &claim->control.message;
    claim->exclusive = exclusive;
    if (!message->is_local) {
        message_post(message, WORD_BYTES, BY_ATOMICS, request_arrives);
        return;
    }
    add_to_lock(origin, target);
    if (draw_ticket(claim))
        turn_arrives(message);
    else
        join_queue(claim, actor_ready(origin->actor));
}

static void release_arrives(message_t *message)
{
    claim_t *claim = (claim_t *)message;
    apply_release(claim->control.origin, claim->control.target, claim->exclusive, actor_now(message->to));
    rma_control_free(&claim->control);
}

static void release_lock(part_t *origin, part_t *target, bool exclusive)
{
    if (parts_share_host(origin, target)) {
        add_to_lock(origin, target);
        apply_release(origin, target, exclusive, actor_ready(origin->actor));
        return;
    }
    claim_t *claim = RMA_CONTROL_NEW(claim_t, origin, target);
    claim->exclusive = exclusive;
    message_post(&claim->control.message, WORD_BYTES, BY_ATOMICS, release_arrives);
}

static bool keeps_readers_out(const part_t *target)
{
    return lock_of(target)->writers || lock_of(target)->waiting.length;
}

const lock_ops_t lock_ticket_ops = {
    .new_state = new_state,
    .free_state = g_free,
    .request = request_lock,
    .release = release_lock,
    .keeps_readers_out = keeps_readers_out,
};
