/* A waiting loop must not cost a process switch for each turn.
 *
 * Polls with no other command between them are a row. The first of each function in a row is free, and every further
 * one takes progress.poll. The rank makes those on its own, and tells the engine of a whole burst at once. Bursts grow
 * with the row, so a wait of any length takes few switches.
 *
 * News ends a burst early, so the loop ends at the right time although it has made too many turns. If it goes on
 * instead, it still owes the rest. A burst in which the program has read the clock cannot be cut, so those are short.
 */
#include "rank/runtime/polls.h"

#include "rank/runtime/state.h"

enum { MAX_TIMELESS_ASKS = 64 };

static void run_ahead(simtime_t time)
{
    runtime->polls.ahead.time =
        (runtime->polls.ahead.resumes == runtime->queue.resumes ? runtime->polls.ahead.time : 0) + time;
    runtime->polls.ahead.resumes = runtime->queue.resumes;
}

static simtime_t on_host(simtime_t work)
{
    return (simtime_t)((double)work * runtime->channel->slowness);
}

static int64_t cost_of_call(bool is_first)
{
    return poll_cost(runtime->roster->poll_costs, runtime->current.call, is_first);
}

static bool is_outside(call_t call)
{
    return poll_is_outside(runtime->roster->poll_costs, call);
}

/* The computation before the current call comes after these polls, and stays unqueued. */
static void send_pending(uint32_t flags)
{
    command_t command = runtime_command(COMMAND_POLL);
    command.call = runtime->polls.row.seen.functions[runtime->polls.row.named];
    command.site = runtime->polls.row.sites[runtime->polls.row.named];
    command.flags = flags | (is_outside(command.call) ? FLAG_OUTSIDE_MPI : 0);
    command.polls = poll_count_in(runtime->roster->poll_costs, runtime->polls.row.pending);
    runtime->polls.row.pending = 0;
    queue_send(&command, NULL, NULL);
}

void polls_queue_pending(void)
{
    if (runtime->polls.row.pending)
        send_pending(0);
}

void polls_end_row(void)
{
    polls_queue_pending();
    if (runtime->polls.row.calls || runtime->polls.row.marked)
        runtime->polls.row = (row_t){0};
    runtime->polls.ahead.blind_resumes = runtime->queue.resumes;
}

void polls_keep_time_moving(void)
{
    runtime->polls.timeless_asks =
        runtime->queue.reply.time > runtime->polls.standing
            ? 0
            : runtime->polls.timeless_asks + (runtime->polls.timeless_asks < MAX_TIMELESS_ASKS);
    runtime->polls.standing = runtime->queue.reply.time;
    if (runtime->polls.timeless_asks == MAX_TIMELESS_ASKS) {
        command_t command = runtime_command(COMMAND_POLL);
        command.polls = 1;
        runtime_send(command, NULL, NULL);
        runtime->polls.standing += runtime->roster->poll_costs.poll;
    }
}

static bool knows_time(void)
{
    return runtime->polls.ahead.blind_resumes != runtime->queue.resumes;
}

static void send_own(command_kind_t kind, int64_t count, bool awaited)
{
    polls_queue_pending();
    run_ahead(on_host(runtime->current.unqueued) + count * runtime->roster->poll_costs.poll);
    command_t command = runtime_command(kind);
    command.polls = count;
    command.flags = (awaited ? FLAG_AWAITED : 0) | (is_outside(runtime->current.call) ? FLAG_OUTSIDE_MPI : 0);
    command.flags |= runtime->polls.row.marked && runtime->polls.row.guesses ? FLAG_GUESSED : 0;
    runtime->polls.row.marked_work += runtime->current.unqueued;
    runtime_send(command, NULL, NULL);
    if (awaited)
        runtime->polls.row.burst = (burst_t){0};
}

static void poll_first(command_kind_t kind, bool awaited)
{
    send_own(kind, cost_of_call(true), awaited);
    runtime->polls.row.calls++;
    runtime->polls.row.owed = 0;
    runtime->polls.row.sites[runtime->polls.row.seen.count] = runtime->current.site;
    poll_row_add(&runtime->polls.row.seen, runtime->current.call);
}

static int64_t at_least(int64_t least, int64_t value)
{
    return value > least ? value : least;
}

/* What a burst that cannot be cut overshoots is at most 1 % of the row, or 2 % if it only reads the clock. */
static bool burst_is_over(void)
{
    const burst_t *burst = &runtime->polls.row.burst;
    int64_t most = !burst->reads_clock ? at_least(16, runtime->polls.row.calls / 8)
                   : burst->tests      ? at_least(2, runtime->polls.row.calls / 128)
                                       : at_least(32, runtime->polls.row.calls / 64);
    return runtime->polls.row.owed || burst->calls >= most ||
           burst->work >= at_least(SIMTIME_US, runtime->polls.row.work / 128);
}

static void end_burst(void)
{
    runtime->polls.row.pending += runtime->polls.row.owed * runtime->roster->poll_costs.poll;
    send_pending(FLAG_AWAITED | (runtime->polls.row.burst.reads_clock ? 0 : FLAG_UNTIL_NEWS));
    runtime->polls.row.owed = runtime->queue.reply.unspent;
    runtime->polls.row.burst = (burst_t){0};
}

static void poll_again(int function, bool must_catch_up)
{
    runtime->polls.row.calls++;
    runtime->polls.row.burst.calls++;
    if (runtime->current.unqueued > POLL_LOOP_GAP) {
        /* An interrupt in a tight loop must not keep news from cutting the polls before it. */
        if (runtime->polls.row.pending > SIMTIME_US)
            end_burst();
        runtime->polls.row.work += runtime->current.unqueued;
        runtime->polls.row.burst.work += runtime->current.unqueued;
        send_own(COMMAND_POLL, cost_of_call(false), must_catch_up || burst_is_over());
        runtime->polls.row.owed = 0;
        return;
    }
    if (!runtime->polls.row.pending || !is_outside(runtime->current.call))
        runtime->polls.row.named = function;
    simtime_t time = cost_of_call(false) * runtime->roster->poll_costs.poll + on_host(runtime->current.unqueued);
    runtime->current.unqueued = 0;
    runtime->polls.row.pending += time;
    run_ahead(time);
    if (must_catch_up || burst_is_over())
        end_burst();
}

bool runtime_poll(void)
{
    uint64_t resumes = runtime->queue.resumes;
    int function = poll_row_find(&runtime->polls.row.seen, runtime->current.call);
    if (function == POLL_IS_FIRST) {
        /* An empty flush has nothing to report. */
        poll_first(COMMAND_POLL,
                   !call_is_flush(runtime->current.call) && !(runtime->polls.row.marked && runtime->polls.row.guesses));
    } else {
        runtime->polls.row.marked = false;
        runtime->polls.row.burst.tests = true;
        poll_again(function, false);
    }
    return runtime->queue.resumes != resumes;
}

void runtime_mark(bool guesses)
{
    runtime->polls.row.marked = true;
    runtime->polls.row.guesses = guesses;
}

runtime_gap_t runtime_since_mark(void)
{
    return (runtime_gap_t){runtime->polls.row.marked, runtime->polls.row.seen.count,
                           runtime->polls.row.marked_work + runtime->current.unqueued,
                           runtime->queue.bytes < QUEUE_BYTES / 2};
}

simtime_t polls_read_clock(void)
{
    runtime->polls.row.marked = false;
    int function = poll_row_find(&runtime->polls.row.seen, runtime->current.call);
    if (function == POLL_IS_FIRST) {
        poll_first(COMMAND_CLOCK, !knows_time() || runtime->current.unqueued > 0 || runtime->polls.row.calls > 0);
    } else {
        runtime->polls.row.owed = 0;
        runtime->polls.row.burst.reads_clock = true;
        poll_again(function, !knows_time());
    }
    run_ahead(0);
    simtime_t time = at_least(runtime->polls.last_time, runtime->queue.reply.time + runtime->polls.ahead.time);
    atomic_store_explicit(&runtime->polls.last_time, time, memory_order_relaxed);
    return time;
}

simtime_t polls_last_time(void)
{
    return at_least(runtime->polls.last_time, runtime->queue.reply.time);
}

double runtime_seconds(void)
{
    return simtime_to_seconds(runtime_is_open() ? polls_read_clock() : polls_last_time());
}
