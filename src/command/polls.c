#include "command/polls.h"

bool poll_is_spin(call_t call, int64_t calls)
{
    const int64_t least_reads = 32;
    return poll_reads_clock(call) && calls >= least_reads;
}

int64_t poll_calls_from_polls(poll_costs_t costs, poll_row_t *row, call_t call, int64_t polls)
{
    if (!call_is_flush(call))
        return polls;
    /* A flush's first call may cost as much as a further one, so only the row tells them apart. */
    if (poll_row_add(row, call) && polls == poll_cost(costs, call, true))
        return 0;
    int64_t each = poll_cost(costs, call, false), calls = (polls + each / 2) / each;
    return calls > 1 ? calls : 1;
}

int64_t poll_count_from_calls(poll_costs_t costs, call_t call, int64_t calls)
{
    int64_t polls;
    if (calls == 0)
        return poll_cost(costs, call, true);
    bool overflows = __builtin_mul_overflow(calls, poll_cost(costs, call, false), &polls);
    return overflows || polls > SIMTIME_LIMIT ? SIMTIME_LIMIT : polls;
}

int64_t poll_count_of_spin(poll_costs_t costs, simtime_t duration)
{
    return (duration + costs.poll - 1) / costs.poll;
}
