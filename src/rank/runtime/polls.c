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

#include "command/calls.h"
#include "rank/runtime/call.h"
#include "rank/runtime/process.h"
#include "rank/runtime/queue.h"

enum { MAX_FUNCTIONS = 8, MAX_TIMELESS_ASKS = 64 };

/* Computation up to this, between two polls, is the loop's own and counts as polling. */
#define LOOP_GAP (250 * SIMTIME_NS)

typedef struct {
    int64_t calls;
    simtime_t work;
    bool reads_clock, tests; /* it has a clock read; it has a call that looks for news */
} burst_t;

static struct {
    int64_t calls;
    simtime_t work;
    int function_count;
    unsigned functions[MAX_FUNCTIONS];
    uint32_t sites[MAX_FUNCTIONS];
    burst_t burst;
    int64_t owed;         /* polls that news cut short */
    bool marked, guesses; /* see runtime_mark */
    simtime_t marked_work;

    /* What is not yet queued. It stands under the name of one of the functions. */
    simtime_t pending;
    int named;
} row;

/* The simulated time since the last resume, as far as the rank can tell: it cannot after any other command. */
static struct {
    uint64_t resumes, blind_resumes;
    simtime_t time;
} ahead = {.blind_resumes = UINT64_MAX};

static _Atomic simtime_t last_time;

static void run_ahead(simtime_t time)
{
    ahead.time = (ahead.resumes == queue.resumes ? ahead.time : 0) + time;
    ahead.resumes = queue.resumes;
}

static simtime_t on_host(simtime_t work)
{
    return (simtime_t)((double)work * process.channel->slowness);
}

/* In polls. */
static int64_t cost_of_call(bool is_first)
{
    const roster_t *roster = process.roster;
    int64_t cost = call_is_flush(current.call) ? (roster->flush + roster->poll / 2) / roster->poll : 0;
    return cost || is_first ? cost : 1;
}

static bool is_outside(unsigned call)
{
    return call == CALL_NONE || (call == CALL_Wtime && !process.roster->wtime_serves);
}

/* The computation before the current call comes after these polls, and stays unqueued. */
static void send_pending(uint32_t flags)
{
    command_t command = runtime_command(COMMAND_POLL);
    command.call = row.functions[row.named];
    command.site = row.sites[row.named];
    command.flags = flags | (is_outside(command.call) ? FLAG_OUTSIDE_MPI : 0);
    command.polls = (row.pending + process.roster->poll / 2) / process.roster->poll;
    row.pending = 0;
    queue_send(&command, NULL, NULL);
}

void polls_queue_pending(void)
{
    if (row.pending)
        send_pending(0);
}

void polls_end_row(void)
{
    polls_queue_pending();
    if (row.calls || row.marked)
        row = (__typeof__(row)){0};
    ahead.blind_resumes = queue.resumes;
}

void polls_keep_time_moving(void)
{
    static simtime_t standing;
    static int asks;
    asks = queue.reply.time > standing ? 0 : asks + (asks < MAX_TIMELESS_ASKS);
    standing = queue.reply.time;
    if (asks == MAX_TIMELESS_ASKS) {
        command_t command = runtime_command(COMMAND_POLL);
        command.polls = 1;
        runtime_send(command, NULL, NULL);
        standing += process.roster->poll;
    }
}

static bool knows_time(void)
{
    return ahead.blind_resumes != queue.resumes;
}

static void send_own(command_kind_t kind, int64_t count, bool awaited)
{
    polls_queue_pending();
    run_ahead(on_host(current.unqueued) + count * process.roster->poll);
    command_t command = runtime_command(kind);
    command.polls = count;
    command.flags = (awaited ? FLAG_AWAITED : 0) | (is_outside(current.call) ? FLAG_OUTSIDE_MPI : 0);
    command.flags |= row.marked && row.guesses ? FLAG_GUESSED : 0;
    row.marked_work += current.unqueued;
    runtime_send(command, NULL, NULL);
    if (awaited)
        row.burst = (burst_t){0};
}

/* Returns its index, or -1 if this is its first call in the row. */
static int find_function(void)
{
    for (int i = 0; i < row.function_count; i++)
        if (row.functions[i] == current.call)
            return i;
    return row.function_count == MAX_FUNCTIONS ? 0 : -1;
}

static void poll_first(command_kind_t kind, bool awaited)
{
    send_own(kind, cost_of_call(true), awaited);
    row.calls++;
    row.owed = 0;
    row.functions[row.function_count] = current.call;
    row.sites[row.function_count++] = current.site;
}

static int64_t at_least(int64_t least, int64_t value)
{
    return value > least ? value : least;
}

/* What a burst that cannot be cut overshoots is at most 1 % of the row, or 2 % if it only reads the clock. */
static bool burst_is_over(void)
{
    const burst_t *burst = &row.burst;
    int64_t most = !burst->reads_clock ? at_least(16, row.calls / 8)
                   : burst->tests      ? at_least(2, row.calls / 128)
                                       : at_least(32, row.calls / 64);
    return row.owed || burst->calls >= most || burst->work >= at_least(SIMTIME_US, row.work / 128);
}

static void end_burst(void)
{
    row.pending += row.owed * process.roster->poll;
    send_pending(FLAG_AWAITED | (row.burst.reads_clock ? 0 : FLAG_UNTIL_NEWS));
    row.owed = queue.reply.unspent;
    row.burst = (burst_t){0};
}

static void poll_again(int function, bool must_catch_up)
{
    row.calls++;
    row.burst.calls++;
    if (current.unqueued > LOOP_GAP) {
        /* An interrupt in a tight loop must not keep news from cutting the polls before it. */
        if (row.pending > SIMTIME_US)
            end_burst();
        row.work += current.unqueued;
        row.burst.work += current.unqueued;
        send_own(COMMAND_POLL, cost_of_call(false), must_catch_up || burst_is_over());
        row.owed = 0;
        return;
    }
    if (!row.pending || !is_outside(current.call))
        row.named = function;
    simtime_t time = cost_of_call(false) * process.roster->poll + on_host(current.unqueued);
    current.unqueued = 0;
    row.pending += time;
    run_ahead(time);
    if (must_catch_up || burst_is_over())
        end_burst();
}

bool runtime_poll(void)
{
    uint64_t resumes = queue.resumes;
    int function = find_function();
    if (function < 0) {
        /* An empty flush has nothing to report. */
        poll_first(COMMAND_POLL, !call_is_flush(current.call) && !(row.marked && row.guesses));
    } else {
        row.marked = false;
        row.burst.tests = true;
        poll_again(function, false);
    }
    return queue.resumes != resumes;
}

void runtime_mark(bool guesses)
{
    row.marked = true;
    row.guesses = guesses;
}

runtime_gap_t runtime_since_mark(void)
{
    return (runtime_gap_t){row.marked, row.function_count, row.marked_work + current.unqueued,
                           queue.bytes < QUEUE_BYTES / 2};
}

simtime_t polls_read_clock(void)
{
    row.marked = false;
    int function = find_function();
    if (function < 0) {
        poll_first(COMMAND_CLOCK, !knows_time() || current.unqueued > 0 || row.calls > 0);
    } else {
        row.owed = 0;
        row.burst.reads_clock = true;
        poll_again(function, !knows_time());
    }
    run_ahead(0);
    simtime_t time = at_least(last_time, queue.reply.time + ahead.time);
    atomic_store_explicit(&last_time, time, memory_order_relaxed);
    return time;
}

simtime_t polls_last_time(void)
{
    return at_least(last_time, queue.reply.time);
}

double runtime_seconds(void)
{
    return simtime_to_seconds(runtime_is_open() ? polls_read_clock() : polls_last_time());
}
