#include "engine/job.h"

#include "base/deadline.h"
#include "engine/actor.h"
#include "engine/collective.h"
#include "engine/communicator.h"
#include "engine/cores.h"
#include "engine/files.h"
#include "engine/local.h"
#include "engine/polling.h"
#include "engine/threads.h"
#include "engine/two_sided.h"

static void clear_finding(void *finding)
{
    g_free(((finding_t *)finding)->text);
}

job_t *job_new(const job_setup_t *setup)
{
    job_t *job = g_new0(job_t, 1);
    job->setup = *setup;
    /* A duration that did not fit has become SIMTIME_LIMIT, so to reach that is to fail. */
    job->setup.time_limit = MIN(setup->time_limit ? setup->time_limit : SIMTIME_LIMIT, SIMTIME_LIMIT - 1);
    job->profile = setup->profile;
    job->events = setup->events;
    job->owned = g_hash_table_new(NULL, NULL);
    job->findings = g_array_new(FALSE, FALSE, sizeof(finding_t));
    g_array_set_clear_func(job->findings, clear_finding);
    job->actors = pages_allocate(setup->ranks * sizeof(actor_t));
    for (int rank = 0; rank < setup->ranks; rank++)
        actor_init(&job->actors[rank], job, rank);

    cores_install(job);
    local_install(job);
    polling_install(job);
    threads_install(job);
    two_sided_install(job);
    collective_install(job);
    communicator_install(job);
    files_install(job);
    return job;
}

static void release_owned(void *object, void *release, void *unused G_GNUC_UNUSED)
{
    ((GDestroyNotify)release)(object);
}

void job_free(job_t *job)
{
    for (int rank = 0; rank < job->setup.ranks; rank++)
        actor_clear(&job->actors[rank]);
    g_hash_table_foreach(job->owned, release_owned, NULL);
    g_hash_table_unref(job->owned);
    for (int pool = 0; pool < POOL_COUNT; pool++)
        pool_clear(&job->pools[pool]);
    g_array_unref(job->findings);
    g_clear_error(&job->error);
    free(job->actors);
    g_free(job);
}

void *job_own(job_t *job, void *object, GDestroyNotify release)
{
    g_hash_table_insert(job->owned, object, (void *)release);
    return object;
}

void job_disown(job_t *job, void *object)
{
    void *release = g_hash_table_lookup(job->owned, object);
    g_hash_table_remove(job->owned, object);
    release_owned(object, release, NULL);
}

void job_observe(job_t *job, observer_t *observer)
{
    observer->next = job->observers;
    job->observers = observer;
}

void job_fail(job_t *job, GError *error)
{
    if (job->error)
        g_error_free(error);
    else
        job->error = error;
    job->events->stopped = true;
}

void job_fail_at_limit(job_t *job)
{
    if (job_has_time_limit(job))
        job_fail(job, g_error_new(RMASIM_ERROR, STATUS_STUCK, "the limit of %g simulated seconds was reached",
                                  simtime_to_seconds(job->setup.time_limit)));
    else
        job_fail(job, g_error_new(RMASIM_ERROR, STATUS_REFUSED,
                                  "simulated time has passed its limit of 20 days: check the units of speeds, "
                                  "bandwidths and scales, or simulate fewer steps"));
}

void job_add_finding(job_t *job, const actor_t *actor, char *text)
{
    finding_t finding = {actor->rank, actor->order.command.call, actor->order.command.site, text};
    g_array_append_val(job->findings, finding);
}

void job_list_ranks(GString *text, const GArray *ranks)
{
    const guint most = 6;
    g_string_append(text, ranks->len == 1 ? "rank" : "ranks");
    for (guint i = 0; i < MIN(ranks->len, most); i++)
        g_string_append_printf(text, "%s %d", i ? "," : "", g_array_index(ranks, int, i));
    if (ranks->len > most)
        g_string_append_printf(text, " and %u more", ranks->len - most);
}

/* Those in MPI_Finalize come last: they only wait for the others. */
static void explain_waiting_ranks(job_t *job)
{
    for (int finalizing = 0; finalizing <= 1; finalizing++) {
        for (int rank = 0; rank < job->setup.ranks; rank++) {
            const actor_t *actor = &job->actors[rank];
            const command_t *command = &actor->order.command;
            if (!actor->blocked || (command->kind == COMMAND_FINALIZE) != finalizing)
                continue;
            GString *text = g_string_new("waits");
            if (job->plans[command->kind].explain)
                job->plans[command->kind].explain(actor, g_string_append_c(text, ' '));
            job_add_finding(job, actor, g_string_free(text, FALSE));
        }
    }
}

static void fail_in_deadlock(job_t *job)
{
    /* The network drops what would arrive past the range of time. */
    if (job->events->now >= SIMTIME_LIMIT)
        job_fail_at_limit(job);
    job->is_deadlocked = !job->error;
    job_fail(job, g_error_new(RMASIM_ERROR, STATUS_STUCK, "deadlock: no rank can go on"));
}

void job_fail_if_stuck(job_t *job)
{
    if (job->events->now > job->horizon && !network_is_carrying(job->setup.network, job->setup.first_endpoint > 0))
        fail_in_deadlock(job);
}

/* The intervals grow with the time, so that a long sleep costs few events. */
static void watch(void *argument)
{
    job_t *job = argument;
    job_fail_if_stuck(job);
    events_schedule(job->events, job->events->now + MAX(100 * SIMTIME_US, job->events->now / 16), watch, job);
}

void job_watch(job_t *job)
{
    events_schedule(job->events, job->events->now, watch, job);
}

bool job_run(job_t *job, GError **error)
{
    if (!network_run(job->setup.network, error))
        return false;
    if (!job->error && job->ended < job->setup.ranks && deadline_check(&job->error))
        fail_in_deadlock(job);
    if (!job->error)
        return true;
    bool is_cut_short =
        job->error->code == STATUS_STUCK || job->events->now >= SIMTIME_LIMIT || deadline_was_interrupted();
    if (is_cut_short && job->findings->len == 0)
        explain_waiting_ranks(job);
    g_propagate_error(error, g_steal_pointer(&job->error));
    return false;
}
