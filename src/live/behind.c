#include "live/behind.h"

#include "engine/polling.h"
#include "live/computing.h"
#include "live/loop.h"
#include "live/memory.h"
#include "live/neighbourhood.h"
#include "live/shortcuts.h"
#include "live/starvation.h"
#include "live/turn.h"

/* No rank has such an address. A repeated fetch gets this plus its number in the loop's history. */
#define REPEATED_RESULTS (UINT64_C(1) << 63)

enum { CATCH_UP_PATIENCE_NS = 10000000 };

/* Calls `visit` for each neighbourhood whose memory the rank looks at, perhaps more than once. */
static bool for_places(rank_t *rank, bool (*visit)(neighbourhood_t *place, rank_t *rank))
{
    bool all = !rank->home || visit(rank->home, rank);
    for (int age = 0; rank->behind.kind == REPEATING && age < rank->loop->turn_length; age++) {
        const rank_t *owner = loop_past(rank->loop, age)->fetched.owner;
        if (owner && owner->home)
            all &= visit(owner->home, rank);
    }
    return all;
}

static void step_in(rank_t *rank)
{
    for_places(rank, neighbourhood_remove_behind);
    rank->behind.kind = IN_STEP;
    rank->actor->wants_news = false;
}

static bool fall_behind(rank_t *rank, behind_kind_t kind)
{
    rank->behind.kind = kind;
    rank->actor->wants_news = true;
    if (for_places(rank, neighbourhood_add_behind) || kind == SPINNING)
        return true;
    step_in(rank);
    return false;
}

static void end_poll(rank_t *rank)
{
    const behind_t *behind = &rank->behind;
    if (behind->kind == PARKED)
        rank->actor->is_deaf = behind->is_deaf;
    if (behind->kind != REPEATING)
        polling_end_at(rank->actor, MAX(live_now(rank->live), behind->kind == PARKED ? behind->paid_until : 0));
}

/* Results that are still on their way have no buffer any more. */
static void forget_unfollowed(rank_t *rank)
{
    loop_t *loop = rank->loop;
    for (int64_t age = 0; age < MIN(loop->count - rank->behind.followed, LOOP_HISTORY); age++)
        loop_past(loop, age)->command.address = 0;
}

static void miss(rank_t *rank)
{
    shortcuts_miss(rank, MISSED_BEHIND);
    if (rank->behind.kind == REPEATING)
        forget_unfollowed(rank);
    end_poll(rank);
    step_in(rank);
}

/* Returns false if the rank has left its loop. */
static bool follow(rank_t *rank, simtime_t time, allowance_t allowance)
{
    channel_t *channel = rank->channel;
    channel->caught_up.is_done = false;
    allowance.is_behind = true;
    reply_t reply = {.time = time,
                     .has_unmatched = rank->reply.has_unmatched,
                     .unexpected_arrivals = rank->reply.unexpected_arrivals,
                     .status.source = ANY_PEER};
    neighbourhood_before_catch_up(rank);
    awaited_t outcome = turn_begin(rank, &reply, &allowance);
    for (uint32_t calls = 0; outcome == AWAITED_TIMEOUT && !channel->is_revoked; calls = channel->calls_behind) {
        int64_t cpu_ns = computing_cpu_ns(rank);
        outcome = turn_await(rank, CATCH_UP_PATIENCE_NS);
        if (outcome == AWAITED_TIMEOUT && channel->calls_behind == calls && computing_is_elsewhere(rank, cpu_ns))
            channel->is_revoked = true;
    }
    rank->awaits = outcome == AWAITED_STOP && channel->caught_up.is_done && !rank_has_queued(rank);
    return rank->awaits;
}

static bool catch_up_polls(rank_t *rank, bool *has_run_p)
{
    behind_t *behind = &rank->behind;
    simtime_t until = live_now(rank->live) + polling_turn_has_passed(rank->actor);
    simtime_t each = rank->live->job->profile->progress_poll;
    *has_run_p = behind->paid_until < until;
    if (!*has_run_p)
        return true;
    allowance_t allowance = {.lease = until - behind->paid_until, .only_deaf_polls = behind->only_deaf_polls};
    if (!follow(rank, behind->paid_until, allowance))
        return false;
    int64_t polls = (CLAMP(rank->channel->caught_up.polled, allowance.lease, SIMTIME_LIMIT) + each - 1) / each;
    behind->paid_until += polls * each;
    behind->is_deaf = rank->channel->caught_up.is_deaf;
    rank->loop->polls += polls;
    rank->loop->quiet += polls;
    return true;
}

static bool catch_up_commands(rank_t *rank, bool *has_run_p)
{
    const loop_t *loop = rank->loop;
    int64_t repeated = loop->count - rank->behind.followed;
    *has_run_p = repeated > 0;
    if (!*has_run_p)
        return true;
    /* A thread, or another rank that has left its loop, may have stored there. */
    if (!behind_results_hold(rank))
        return *has_run_p = false;
    for (int i = 0; i < loop->turn_length; i++) {
        const past_command_t *past = loop_past(loop, (repeated - 1 - i + 2 * loop->turn_length) % loop->turn_length);
        repeated_t *given = &rank->channel->turn[i];
        given->command = past->command;
        given->in_reach = past->fetched.owner ? memory_address_in(rank, past->fetched) : 0;
        memcpy(given->result, past->result, sizeof given->result);
    }
    if (!follow(rank, live_now(rank->live), (allowance_t){.repeated = repeated, .turn_length = loop->turn_length}))
        return false;
    rank->behind.followed = loop->count;
    return true;
}

void behind_catch_up(rank_t *rank)
{
    behind_kind_t kind = rank->behind.kind;
    if (kind != PARKED && kind != REPEATING)
        return;
    bool has_run;
    bool stays = (kind == PARKED ? catch_up_polls : catch_up_commands)(rank, &has_run);
    if (!stays)
        miss(rank);
    if (has_run && neighbourhood_after_catch_up(rank, stays) && stays && rank->behind.kind != IN_STEP)
        miss(rank);
}

void behind_wake(rank_t *rank)
{
    behind_catch_up(rank);
    if (rank->behind.kind == IN_STEP)
        return;
    end_poll(rank);
    step_in(rank);
}

static void reach_horizon(void *argument);

static void set_horizon(rank_t *rank, simtime_t length)
{
    rank->behind.horizon = live_now(rank->live) + length;
    if (rank->behind.kind != REPEATING)
        job_schedule(rank->live->job, rank->behind.horizon, reach_horizon, rank);
}

static void reach_horizon(void *argument)
{
    rank_t *rank = argument;
    behind_t *behind = &rank->behind;
    if (behind->horizon != live_now(rank->live) || (behind->kind != PARKED && behind->kind != SPINNING))
        return;
    (behind->kind == SPINNING ? behind_wake : behind_catch_up)(rank);
    if (behind->kind == PARKED)
        set_horizon(rank, shortcuts_horizon(rank));
    starvation_check(rank);
    actor_resume(rank->actor); /* which watches the limit of time */
}

void behind_consider_parking(rank_t *rank)
{
    simtime_t horizon = shortcuts_may_park(rank);
    if (!horizon || !fall_behind(rank, PARKED))
        return;
    command_t *poll = &rank->actor->order.command;
    poll->flags |= FLAG_OPEN_ENDED;
    rank->behind.paid_until =
        live_now(rank->live) + profile_time_of(rank->live->job->profile->progress_poll, poll->polls);
    rank->behind.is_deaf = rank->behind.only_deaf_polls = poll->flags & FLAGS_OF_DEAF_POLL;
    set_horizon(rank, horizon);
}

void behind_spin(rank_t *rank, simtime_t horizon)
{
    fall_behind(rank, SPINNING);
    set_horizon(rank, horizon);
}

static void consider_repeating(rank_t *rank)
{
    simtime_t horizon = rank->reply.fault || rank->completions->len ? 0 : shortcuts_may_repeat(rank);
    if (!horizon || !fall_behind(rank, REPEATING))
        return;
    rank->behind.followed = rank->loop->count;
    set_horizon(rank, horizon);
    if (!behind_results_hold(rank))
        step_in(rank);
}

bool behind_repeat(rank_t *rank, command_t *command_p)
{
    behind_t *behind = &rank->behind;
    if (behind->kind == IN_STEP)
        consider_repeating(rank);
    if (behind->kind == REPEATING && live_now(rank->live) >= behind->horizon) {
        behind_catch_up(rank);
        set_horizon(rank, shortcuts_horizon(rank));
    }
    if (behind->kind != REPEATING)
        return false;
    *command_p = loop_extend(rank->loop, live_now(rank->live))->command;
    if (command_has(command_p->kind, TRAIT_FETCHES))
        command_p->address = REPEATED_RESULTS + rank->loop->count - 1;
    return true;
}

uint64_t behind_result_address(const rank_t *rank, uint64_t address)
{
    const loop_t *loop = rank->loop;
    if (address < REPEATED_RESULTS || !loop)
        return address;
    int64_t number = (int64_t)(address - REPEATED_RESULTS), age = loop->count - 1 - number;
    return number < rank->behind.followed && age >= 0 && age < LOOP_HISTORY ? loop_past(loop, age)->command.address : 0;
}

bool behind_fetches(const rank_t *rank, spot_t spot)
{
    for (int age = 0; age < rank->loop->turn_length; age++) {
        const spot_t *fetched = &loop_past(rank->loop, age)->fetched;
        if (fetched->owner == spot.owner && fetched->address < spot.address + spot.bytes &&
            spot.address < fetched->address + fetched->bytes)
            return true;
    }
    return false;
}

bool behind_results_hold(const rank_t *rank)
{
    for (int age = 0; age < rank->loop->turn_length; age++) {
        const past_command_t *past = loop_past(rank->loop, age);
        char value[MAX_REPEATED_BYTES];
        if (past->fetched.owner &&
            (!memory_read_spot(past->fetched, value) || memcmp(value, past->result, past->fetched.bytes) != 0))
            return false;
    }
    return true;
}
