/* What it costs to call MPI and find nothing. The rank's library, the recorder, and a trace's capture and replay all
 * follow these rules.
 *
 * A poll is a call that finds or does nothing: a test that fails, MPI_Win_sync, a flush with nothing to complete, or a
 * read of the clock. Polls with no other command between them are a row. The first call of each function in a row is
 * free, since one test or one clock read is no waiting loop. Every further call takes progress.poll. A flush takes
 * flush.cost even when it is the first, and at least progress.poll when it is not.
 *
 * A command's `polls` are units of progress.poll. A trace must hold under any profile, so its `poll_calls` are calls,
 * where 0 stands for a first one. A long row of clock reads waits for a time and not for a number of turns, so a trace
 * has it as a spin of that duration. */
#ifndef RMASIM_COMMAND_POLLS_H
#define RMASIM_COMMAND_POLLS_H

#include "base/simtime.h"
#include "command/calls.h"
#include "command/flags.h"

/* Computation up to this, between two polls, is the loop's own and counts as polling. */
#define POLL_LOOP_GAP (250 * SIMTIME_NS)

enum { POLL_ROW_FUNCTIONS = 8, POLL_IS_FIRST = -1 };

/* The functions that a row has had. All 0 is an empty row. */
typedef struct {
    int count;
    uint16_t functions[POLL_ROW_FUNCTIONS]; /* of call_t */
} poll_row_t;

/* The function's index, or POLL_IS_FIRST. In a full row, any new function counts as the one at index 0. */
static inline int poll_row_find(const poll_row_t *row, call_t call)
{
    for (int i = 0; i < row->count; i++)
        if (row->functions[i] == call)
            return i;
    return row->count == POLL_ROW_FUNCTIONS ? 0 : POLL_IS_FIRST;
}

/* Adds the function, and returns whether this is its first call in the row. */
static inline bool poll_row_add(poll_row_t *row, call_t call)
{
    if (poll_row_find(row, call) != POLL_IS_FIRST)
        return false;
    row->functions[row->count++] = call;
    return true;
}

/* The profile's progress.poll, flush.cost, progress.wtime and progress.sync. */
typedef struct {
    simtime_t poll, flush;
    bool wtime_serves, sync_serves;
} poll_costs_t;

/* The nearest number of polls. */
static inline int64_t poll_count_in(poll_costs_t costs, simtime_t time)
{
    return (time + costs.poll / 2) / costs.poll;
}

/* Of one call, in polls. */
static inline int64_t poll_cost(poll_costs_t costs, call_t call, bool is_first)
{
    int64_t cost = call_is_flush(call) ? poll_count_in(costs, costs.flush) : 0;
    return cost || is_first ? cost : 1;
}

/* CALL_NONE stands for libc's clocks. */
static inline bool poll_reads_clock(call_t call)
{
    return call == CALL_NONE || call == CALL_Wtime;
}

/* FLAGS_OF_DEAF_POLL, for a call that serves no messages. */
static inline uint32_t poll_flags(poll_costs_t costs, call_t call)
{
    if (call == CALL_Win_sync)
        return costs.sync_serves ? 0 : FLAG_NO_PROGRESS;
    return call == CALL_NONE || (call == CALL_Wtime && !costs.wtime_serves) ? FLAG_OUTSIDE_MPI : 0;
}

/* Whether a trace has so many further calls of that function as a spin. */
bool poll_is_spin(call_t call, int64_t calls);

/* From a command's polls to a trace's calls. The row is the caller's to empty, when another command ends it. */
int64_t poll_calls_from_polls(poll_costs_t costs, poll_row_t *row, call_t call, int64_t polls);

/* From a trace's calls to a command's polls, which stop at SIMTIME_LIMIT. */
int64_t poll_count_from_calls(poll_costs_t costs, call_t call, int64_t calls);

/* The polls that a spin takes to reach its duration. */
int64_t poll_count_of_spin(poll_costs_t costs, simtime_t duration);

#endif
