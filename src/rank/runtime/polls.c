#include "rank/runtime/state.h"

void polls_queue_leased(void)
{
    channel_t *channel = runtime->channel;
    if (!runtime->polls.leased || !channel->leased_polls)
        return;
    command_t command = runtime_command(COMMAND_POLL);
    command.flags = FLAG_LEASED;
    command.polls = atomic_exchange(&channel->leased_polls, 0);
    if (command.polls)
        queue_send(&command, NULL, NULL);
}

void polls_end_row(void)
{
    polls_t *polls = &runtime->polls;
    polls_queue_leased();
    runtime->queue.allowance.lease = 0;
    polls->row.count = 0;
    polls->fraction = 0;
    polls->rows++;
}

/* The engine has lived through this poll already. The last one is the one that it is still in. */
static void poll_behind(simtime_t time, bool is_deaf)
{
    channel_t *channel = runtime->channel;
    runtime->current.unqueued = 0;
    runtime->polls.leased += time;
    queue_count_call_behind();
    if (runtime->polls.leased < runtime->queue.allowance.lease)
        return;
    channel->caught_up = (caught_up_t){.is_done = true, .polled = runtime->polls.leased, .is_deaf = is_deaf};
    queue_stop();
}

/* A lease is for one loop. The next may wait for something else. */
static bool note_caller(void)
{
    polls_t *polls = &runtime->polls;
    const void *caller = runtime->current.return_address;
    bool is_known = false;
    for (int i = 0; i < MAX_TURN_LENGTH; i++)
        is_known |= polls->callers[i] == caller;
    polls->callers[polls->calls++ % MAX_TURN_LENGTH] = caller;
    return is_known;
}

static void poll(bool reads_clock, bool may_run_ahead)
{
    polls_t *polls = &runtime->polls;
    current_call_t *current = &runtime->current;
    const allowance_t *allowance = queue_allowance();
    poll_costs_t costs = runtime->roster->poll_costs;
    bool is_first = poll_row_add(&polls->row, current->call);
    command_t command = runtime_command(reads_clock && is_first ? COMMAND_CLOCK : COMMAND_POLL);
    command.flags = poll_flags(costs, current->call) | (reads_clock ? FLAG_READS_CLOCK : 0);
    command.polls = poll_cost(costs, current->call, is_first);

    bool is_deaf = command.flags & FLAGS_OF_DEAF_POLL;
    bool has_lease = allowance->lease && (is_deaf || !allowance->only_deaf_polls);
    simtime_t work = (simtime_t)((double)current->unqueued * runtime->channel->slowness);
    simtime_t time = work + command.polls * costs.poll;
    bool stays_in_loop = note_caller();
    if (has_lease && allowance->is_behind) {
        poll_behind(time, is_deaf);
        return;
    }

    bool knows_time = current->unqueued <= POLL_LOOP_GAP || !runtime->roster->retimes;
    bool goes_on = has_lease && stays_in_loop && knows_time && polls->leased + time < allowance->lease;
    bool is_tight = !is_first && current->unqueued <= POLL_LOOP_GAP;
    if (is_tight && work) {
        polls->fraction += work;
        command.polls += polls->fraction / costs.poll;
        polls->fraction %= costs.poll;
        current->unqueued = 0;
    }
    if (goes_on)
        polls->leased += time;
    if (goes_on && is_tight) {
        runtime->channel->leased_polls += command.polls;
        return;
    }
    polls_queue_leased();
    bool runs_ahead = may_run_ahead && !allowance->lease && allowance->commands_ahead > 0;
    command.flags |= goes_on || runs_ahead ? 0 : FLAG_AWAITED;
    runtime_send(command, NULL, NULL);
}

void runtime_poll(void)
{
    poll(false, false);
}

/* A loop that waits comes back to its window, and then stops. It may leave one turn late, which is far less than the
 * noise in measured computation. */
void runtime_poll_window(uint64_t *last_row_p)
{
    bool is_new = *last_row_p != runtime->polls.rows + 1;
    *last_row_p = runtime->polls.rows + 1;
    poll(false, is_new && runtime->measures);
}

uint64_t runtime_probe_epoch(void)
{
    return runtime->polls.rows + runtime->queue.reply.unexpected_arrivals;
}

simtime_t polls_read_clock(void)
{
    poll(true, false);
    simtime_t time = polls_last_time();
    atomic_store_explicit(&runtime->polls.last_time, time, memory_order_relaxed);
    return time;
}

simtime_t polls_last_time(void)
{
    simtime_t read = runtime->polls.last_time, known = runtime->queue.reply.time + runtime->polls.leased;
    return read > known ? read : known;
}

double runtime_seconds(void)
{
    return simtime_to_seconds(runtime_is_open() ? polls_read_clock() : polls_last_time());
}
