#include "analysis/workloads.h"

/* A stretch is what a rank does between two calls in which it may wait for others. */
struct stretches {
    simtime_t began[LOAD_COUNT]; /* its loads when the current one did */
    simtime_t last[LOAD_COUNT];  /* of the one before */
    simtime_t last_ended;
};

workloads_t *workloads_new(int ranks)
{
    workloads_t *workloads = g_new0(workloads_t, 1);
    workloads->ranks = g_new0(workload_t, ranks);
    workloads->stretches = g_new0(struct stretches, ranks);
    return workloads;
}

void workloads_free(workloads_t *workloads)
{
    g_free(workloads->ranks);
    g_free(workloads->stretches);
    g_free(workloads);
}

static bool ends_stretch(command_kind_t kind)
{
    return command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_FENCE || kind == COMMAND_WIN_WAIT ||
           kind == COMMAND_RECEIVE || kind == COMMAND_WIN_CREATE || kind == COMMAND_WIN_FREE;
}

/* The wait is put down to what the late rank has had more of than this one. */
static void explain_wait(workloads_t *workloads, const record_t *record, simtime_t wait)
{
    const struct stretches *own = &workloads->stretches[record->rank], *late = &workloads->stretches[record->late_rank];
    bool has_moved_on = late->last_ended >= record->began + wait;
    double excess[LOAD_COUNT], all = 0;
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        simtime_t theirs =
            has_moved_on ? late->last[load] : workloads->ranks[record->late_rank].of[load] - late->began[load];
        all += excess[load] = (double)MAX(0, theirs - (workloads->ranks[record->rank].of[load] - own->began[load]));
    }
    for (load_t load = 0; all > 0 && load < LOAD_COUNT; load++)
        workloads->lateness_from[load] += excess[load] * MIN(1, (double)wait / all);
}

static void end_stretch(workloads_t *workloads, const record_t *record)
{
    struct stretches *stretches = &workloads->stretches[record->rank];
    const simtime_t *of = workloads->ranks[record->rank].of;
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        stretches->last[load] = of[load] - stretches->began[load];
        stretches->began[load] = of[load];
    }
    stretches->last_ended = record->ended;
}

void workloads_note(workloads_t *workloads, const record_t *record)
{
    simtime_t *of = workloads->ranks[record->rank].of, lateness = 0;
    command_kind_t kind = record->order->command.kind;
    of[LOAD_COMPUTING] += record->computed;
    if (record->outside) {
        of[kind == COMMAND_COMPUTE ? LOAD_COMPUTING : LOAD_SLEEPING] += record->ended - record->began;
        return;
    }
    of[LOAD_SOFTWARE] += record->software;
    of[LOAD_MESSAGES] += record->transfer;
    for (wait_t cause = 0; record->waited && cause < WAIT_COUNT; cause++)
        if (record->waits[cause])
            *(load_of_wait(cause) == LOAD_LATENESS ? &lateness : &of[load_of_wait(cause)]) += record->waits[cause];
    bool was_kept_waiting = lateness && record->late_rank != NO_RANK;
    if (was_kept_waiting)
        explain_wait(workloads, record, lateness);
    if (was_kept_waiting || ends_stretch(kind))
        end_stretch(workloads, record);
}
