#include "live/next.h"

#include "base/deadline.h"
#include "live/accesses.h"
#include "live/behind.h"
#include "live/bursts.h"
#include "live/computing.h"
#include "live/foresight.h"
#include "live/neighbourhood.h"
#include "live/orders.h"
#include "live/shortcuts.h"
#include "live/starvation.h"
#include "live/turn.h"

/* A loop of calls that take no time, such as empty epochs under the ideal profile, may be waiting for another rank. So
 * after this many in a row, each costs a poll. */
enum { MAX_TIMELESS = 64 };

static next_t fail_waiting(rank_t *rank, awaited_t outcome, GError **error)
{
    live_t *live = rank->live;
    if (outcome == AWAITED_DEADLINE) {
        live->culprit = rank;
        deadline_check(error);
    } else {
        const failure_t *failure = outcome == AWAITED_FAILURE ? live->carrier->ops->first_failure(live->carrier) : NULL;
        orders_fail(failure ? &live->ranks[failure->rank] : rank, error, "has ended inside MPI");
    }
    return NEXT_FAILED;
}

/* After MPI_Finalize. Ranks that take turns also end in turn, so that their last output keeps its order. */
static next_t let_go(rank_t *rank, GError **error)
{
    awaited_t outcome = turn_begin(rank, &rank->reply, &(allowance_t){0});
    if (outcome != AWAITED_TIMEOUT)
        return fail_waiting(rank, outcome, error);
    return rank->live->measures || CARRY(rank, await_exit) ? NEXT_END : fail_waiting(rank, AWAITED_DEADLINE, error);
}

static awaited_t resume(rank_t *rank)
{
    allowance_t allowance = shortcuts_allow(rank);
    rank->actor->wants_news = rank->guesses;
    rank->awaits = rank->last_was_paid_poll = false;
    return turn_begin(rank, &rank->reply, &allowance);
}

/* How far getting a command has come. */
typedef struct {
    order_t *order;
    bool has_run, was_spinning;
    bool is_own; /* the command is from the rank's queue */
} progress_t;

static bool take_own(rank_t *rank, progress_t *progress, GError **error)
{
    order_t *order = progress->order;
    if (!orders_take(rank, order, error)) {
        orders_free(order);
        return false;
    }
    rank->awaits = order->command.flags & FLAG_AWAITED;
    progress->is_own = !command_has(order->command.kind, TRAIT_HOUSEKEEPING);
    if (!progress->is_own)
        return orders_keep_house(rank, order, error);
    order->is_noted = rank->live->source.wants_notes;
    rank->has_threads |= order->command.thread != 0;
    computing_settle(rank, &order->command);
    bursts_end(rank, order);
    rank->finalized = order->command.kind == COMMAND_FINALIZE;
    rank->live->has_locks |= command_has(order->command.kind, TRAIT_PASSIVE);
    return true;
}

/* With its queue empty. Returns whether there is a command to give before the rank may run on. */
static bool must_wait(rank_t *rank, progress_t *progress)
{
    command_t *command = &progress->order->command;
    if (rank->is_held && !rank->awaits && computing_owes(rank, command))
        return true;
    if (progress->has_run)
        return false;
    if (!rank->computing.runs_freely)
        neighbourhood_end_slice(rank);
    if (!rank->computing.runs_freely && neighbourhood_wait_for_stores(rank, command))
        return true;
    neighbourhood_before_run(rank);
    progress->has_run = true;
    progress->was_spinning = rank->computing.is_spinning;
    return rank->computing.is_spinning && computing_spins_on(rank, command);
}

static next_t run(rank_t *rank, progress_t *progress, GError **error)
{
    for (long patience_ns = 0;;) {
        if (rank->started && rank_has_queued(rank)) {
            if (!take_own(rank, progress, error))
                return NEXT_FAILED;
            if (progress->is_own)
                return NEXT_ORDER;
            continue;
        }
        if (must_wait(rank, progress))
            return NEXT_ORDER;
        awaited_t outcome = rank->awaits || rank->stopped || !rank->started ? resume(rank) : AWAITED_TIMEOUT;
        if (outcome != AWAITED_TIMEOUT)
            return fail_waiting(rank, outcome, error);
        patience_ns = computing_patience(rank, patience_ns);
        outcome = turn_await(rank, patience_ns);
        if (outcome == AWAITED_EXIT && !rank_has_queued(rank))
            return NEXT_END;
        if (outcome == AWAITED_FAILURE || outcome == AWAITED_DEADLINE)
            return fail_waiting(rank, outcome, error);
        if (outcome == AWAITED_TIMEOUT && computing_look(rank, patience_ns, &progress->order->command))
            return NEXT_ORDER;
    }
}

/* Whether the rank has done nothing beyond the command that is about to begin. */
static bool is_last_of_slice(const rank_t *rank, const command_t *command)
{
    return rank->awaits ||
           ((rank->stopped || rank->is_held) && !rank_has_queued(rank) && !(command->flags & FLAG_LEASED));
}

static void hand_over(rank_t *rank, const command_t *command, bool is_inserted)
{
    rank->is_inserted = is_inserted;
    rank->slice.ends_with_command = is_last_of_slice(rank, command);
    if (command->flags & FLAG_STATED)
        neighbourhood_end_slice(rank);
}

static void postpone(rank_t *rank, order_t *order, bool is_own, command_t instead)
{
    rank->postponed = *order;
    rank->has_postponed = rank->is_inserted = true;
    rank->postponed_is_own = is_own;
    *order = (order_t){.command = instead};
}

static void give(rank_t *rank, order_t *order, bool is_own)
{
    const command_t *command = &order->command;
    command_t delay;
    if (!accesses_delay(rank, command, &delay)) {
        hand_over(rank, command, !is_own);
        return;
    }
    rank->slice.ends_with_command = false;
    if (!rank->live->measures && is_last_of_slice(rank, command))
        neighbourhood_end_slice(rank);
    postpone(rank, order, is_own, delay);
}

static sequel_t note(rank_t *rank, const progress_t *progress)
{
    command_t *command = &progress->order->command;
    sequel_t sequel = {.continues = true};
    if (progress->is_own || command->flags & FLAG_LEASED)
        sequel = loop_note(rank, command);
    else if (command->kind == COMMAND_COMPUTE || (rank->computing.is_spinning && !progress->was_spinning))
        sequel = loop_note_computation(rank);
    if (progress->was_spinning && !rank->computing.is_spinning)
        sequel = (sequel_t){.was_waiting = true, .stores_seen = rank->computing.stores_seen};
    if (rank->computing.is_spinning)
        rank->computing.stores_seen = rank->live->stores;
    return sequel;
}

static next_t next_of_rank(rank_t *rank, order_t *order, GError **error)
{
    progress_t progress = {.order = order};
    command_t *command = &order->command;
    next_t next = run(rank, &progress, error);
    if (next != NEXT_ORDER) {
        neighbourhood_end_slice(rank);
        return next;
    }
    if (rank->early.is_waiting) {
        rank->is_inserted = true;
        return NEXT_ORDER;
    }
    sequel_t sequel = note(rank, &progress);
    rank->slice.was_cut = !progress.is_own;
    if (progress.has_run)
        neighbourhood_after_run(rank, sequel, command->flags & FLAG_LEASED);
    command_t wait;
    if (progress.has_run && !rank->computing.runs_freely && neighbourhood_wait_for_stores(rank, &wait))
        postpone(rank, order, progress.is_own, wait);
    else
        give(rank, order, progress.is_own);
    return NEXT_ORDER;
}

static void note_reply(rank_t *rank, const reply_t *reply)
{
    simtime_t poll = rank->live->job->profile->progress_poll;
    rank->last_took = reply->time - rank->last_began;
    if (rank->is_inserted) {
        rank->reply.time = reply->time;
        rank->reply.has_unmatched = reply->has_unmatched;
        rank->reply.has_finished_thread = reply->has_finished_thread;
        rank->reply.unexpected_arrivals = reply->unexpected_arrivals;
        rank->last_was_paid_poll = false;
        return;
    }
    rank->reply = *reply;
    if (rank->last_kind == COMMAND_WIN_CREATE || rank->last_kind == COMMAND_WIN_FREE)
        neighbourhood_review(rank);
    if (!rank->last_was_awaited)
        return;
    rank->timeless = reply->time > rank->standing ? 0 : MIN(rank->timeless + 1, MAX_TIMELESS);
    rank->standing = reply->time + (rank->timeless == MAX_TIMELESS ? poll : 0);
    rank->pause = rank->standing - reply->time + (rank->behind.kind == IN_STEP ? loop_note_reply(rank) : 0);
}

/* It goes by the name of the loop's fetch, if there is one, since a flush's polls have a price of their own. */
static command_t pause_of(rank_t *rank)
{
    simtime_t poll = rank->live->job->profile->progress_poll;
    command_t command = loop_named_pause(rank);
    command.polls = (rank->pause + poll - 1) / poll;
    rank->pause = 0;
    return command;
}

next_t live_next(source_t *source, int number, const reply_t *reply, order_t *order, GError **error)
{
    live_t *live = (live_t *)source;
    rank_t *rank = &live->ranks[number];
    if (live->carrier->is_in_process && rank->awaits)
        foresight_resume(rank);
    note_reply(rank, reply);
    if (rank->actor->inbox)
        starvation_check(rank);
    if (rank->has_postponed) {
        *order = rank->postponed;
        rank->postponed = (order_t){0};
        rank->has_postponed = false;
        give(rank, order, rank->postponed_is_own);
        return NEXT_ORDER;
    }
    if (rank->finalized)
        return let_go(rank, error);
    computing_hold_overdue(live);
    *order = (order_t){0};
    rank->is_inserted = rank->pause > 0;
    if (rank->is_inserted) {
        order->command = pause_of(rank);
        return NEXT_ORDER;
    }
    if ((rank->is_inserted = accesses_prolong_poll(rank, &order->command)))
        return NEXT_ORDER;
    if (rank->awaits && rank->loop && !rank->early.place && behind_repeat(rank, &order->command))
        return NEXT_ORDER;
    return next_of_rank(rank, order, error);
}

void live_entered(source_t *source, int number)
{
    rank_t *rank = &((live_t *)source)->ranks[number];
    const command_t *command = &rank->actor->order.command;
    rank->last_began = live_now(rank->live);
    if (rank->slice.ends_with_command)
        neighbourhood_end_slice(rank);
    if (rank->guesses && !(command->flags & FLAG_LEASED) &&
        (command->flags & FLAG_AWAITED || command->kind != COMMAND_POLL))
        rank->guesses = rank->actor->wants_news = false;
    if (rank->is_inserted) {
        if (command->flags & FLAG_OPEN_ENDED)
            rank->channel->is_revoked = true;
        if (rank->computing.is_spinning && command->flags & FLAG_OPEN_ENDED && !rank->early.is_waiting)
            behind_spin(rank, computing_spin_horizon(rank));
        return;
    }
    rank->last_kind = command->kind;
    rank->last_was_awaited = command->flags & FLAG_AWAITED;
    rank->last_was_paid_poll = rank->last_was_awaited && command->kind == COMMAND_POLL && command->polls > 0;
    if (rank->last_was_paid_poll && rank->behind.kind == IN_STEP && rank->awaits)
        behind_consider_parking(rank);
}
