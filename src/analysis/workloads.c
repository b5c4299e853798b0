#include "analysis/workloads.h"

/* Messages with no more computation between them are one exchange. */
static const simtime_t LONGEST_GAP = 2 * SIMTIME_US;

/* A stretch is what a rank does between two calls, or two exchanges, in which it may wait for others. */
struct stretches {
    simtime_t began[LOAD_COUNT]; /* its loads when the current one did */
    simtime_t last[LOAD_COUNT];  /* of the one before */
    simtime_t last_ended;
    double behind[LOAD_COUNT]; /* the share of its latest wait that each load explains */
};

workloads_t *workloads_new(int ranks)
{
    workloads_t *workloads = g_new0(workloads_t, 1);
    workloads->ranks = pages_allocate_zeroed(ranks * sizeof(workload_t));
    workloads->stretches = pages_allocate_zeroed(ranks * sizeof(struct stretches));
    return workloads;
}

void workloads_free(workloads_t *workloads)
{
    free(workloads->ranks);
    free(workloads->stretches);
    g_free(workloads);
}

static bool is_part_of_exchange(command_kind_t kind)
{
    return command_family(kind) == FAMILY_MESSAGE || command_family(kind) == FAMILY_REQUEST || kind == COMMAND_POLL;
}

static bool ends_stretch(const command_t *command)
{
    command_kind_t kind = command->kind;
    return command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_FENCE || kind == COMMAND_WIN_WAIT ||
           kind == COMMAND_WAIT || (kind == COMMAND_RECEIVE && command->request == NO_REQUEST) ||
           kind == COMMAND_WIN_CREATE || kind == COMMAND_WIN_FREE;
}

/* The wait is put down to what the late rank has had more of than this one. The rest has been passed on, and is put
 * down to what the late rank has last waited for. */
static void explain_wait(workloads_t *workloads, const record_t *record, simtime_t wait)
{
    struct stretches *own = &workloads->stretches[record->rank];
    const struct stretches *late = &workloads->stretches[record->late_rank];
    bool has_moved_on = late->last_ended >= record->began + wait;
    double excess[LOAD_COUNT], all = 0;
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        simtime_t theirs =
            has_moved_on ? late->last[load] : workloads->ranks[record->late_rank].of[load] - late->began[load];
        all += excess[load] = (double)MAX(0, theirs - (workloads->ranks[record->rank].of[load] - own->began[load]));
    }
    double passed_on = MAX(0, 1 - all / (double)wait);
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        own->behind[load] = excess[load] / MAX(all, (double)wait) + passed_on * late->behind[load];
        workloads->lateness_from[load] += own->behind[load] * (double)wait;
    }
}

static void end_stretch(struct stretches *stretches, workload_t *workload, simtime_t end)
{
    const simtime_t *of = workload->of;
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        stretches->last[load] = of[load] - stretches->began[load];
        stretches->began[load] = of[load];
    }
    stretches->last_ended = end;
    workload->exchanged_at = 0;
}

void workloads_note(workloads_t *workloads, const record_t *record)
{
    workload_t *workload = &workloads->ranks[record->rank];
    simtime_t *of = workload->of, lateness = 0;
    command_kind_t kind = record->order->command.kind;
    struct stretches *stretches = &workloads->stretches[record->rank];
    if (workload->exchanged_at && (!is_part_of_exchange(kind) || record->computed > LONGEST_GAP))
        end_stretch(stretches, workload, workload->exchanged_at);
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
    if (!was_kept_waiting && !ends_stretch(&record->order->command))
        return;
    if (is_part_of_exchange(kind))
        workload->exchanged_at = record->ended;
    else
        end_stretch(stretches, workload, record->ended);
}
