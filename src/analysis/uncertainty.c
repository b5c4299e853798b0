#include "analysis/uncertainty.h"

#include "engine/actor.h"

struct uncertainty {
    const job_t *job;
    doubt_t *of_clock, *counted; /* by rank */
    doubt_t largest;             /* of any clock so far */
};

uncertainty_t *uncertainty_new(const job_t *job)
{
    uncertainty_t *uncertainty = g_new(uncertainty_t, 1);
    *uncertainty = (uncertainty_t){
        .job = job, .of_clock = g_new0(doubt_t, job->setup.ranks), .counted = g_new0(doubt_t, job->setup.ranks)};
    return uncertainty;
}

void uncertainty_free(uncertainty_t *uncertainty)
{
    g_free(uncertainty->of_clock);
    g_free(uncertainty->counted);
    g_free(uncertainty);
}

static doubt_t sum(doubt_t a, doubt_t b)
{
    return (doubt_t){MIN(a.all + b.all, SIMTIME_LIMIT), MIN(a.fresh + b.fresh, SIMTIME_LIMIT)};
}

static doubt_t larger(doubt_t a, doubt_t b)
{
    return (doubt_t){MAX(a.all, b.all), MAX(a.fresh, b.fresh)};
}

/* The command that it is in has not been noted yet. */
static doubt_t doubt_of(const uncertainty_t *uncertainty, int rank)
{
    const actor_t *actor = &uncertainty->job->actors[rank];
    return sum(uncertainty->of_clock[rank], actor->state == ACTOR_STEPPING ? actor->order.doubt : (doubt_t){0});
}

/* It is not known who held a lock or set a flag, so any rank may have. */
static doubt_t after_wait(const uncertainty_t *uncertainty, const record_t *record, wait_t cause, doubt_t own)
{
    if (!uncertainty_passes_through(cause))
        return own;
    int culprit = cause == WAIT_LOCK ? NO_RANK : record_culprit(record, cause);
    doubt_t other = culprit == NO_RANK ? larger(own, uncertainty->largest) : doubt_of(uncertainty, culprit);
    simtime_t wait = record->waits[cause];
    return (doubt_t){MIN(own.all + wait, other.all), MIN(own.fresh + wait, other.fresh)};
}

simtime_t uncertainty_note(uncertainty_t *uncertainty, const record_t *record, bool counts)
{
    doubt_t before = uncertainty->of_clock[record->rank], entered = sum(before, record->order->doubt), now = entered;
    for (wait_t cause = 0; record->waited && cause < WAIT_COUNT; cause++)
        if (record->waits[cause])
            now = after_wait(uncertainty, record, cause, now);
    uncertainty->of_clock[record->rank] = now;
    uncertainty->largest = larger(uncertainty->largest, now);
    doubt_t *counted = &uncertainty->counted[record->rank];
    if (counts)
        *counted = sum(*counted, (doubt_t){now.all - before.all, now.fresh - before.fresh});
    return MAX(0, now.all - entered.all);
}

void uncertainty_reset(uncertainty_t *uncertainty)
{
    memset(uncertainty->counted, 0, uncertainty->job->setup.ranks * sizeof(doubt_t));
}

doubt_t uncertainty_total(const uncertainty_t *uncertainty)
{
    doubt_t total = {0};
    for (int rank = 0; rank < uncertainty->job->setup.ranks; rank++)
        total = larger(total, uncertainty->counted[rank]);
    return total;
}
