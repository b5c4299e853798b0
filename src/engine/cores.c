#include "engine/cores.h"

#include "engine/actor.h"

#include <math.h>

/* Processor sharing in virtual time: `served` is the CPU time that a rank would have had by computing from the start.
 */
typedef struct cores {
    job_t *job;
    int count;
    const series_t *speed; /* NULL if it is constant */
    double served;
    simtime_t updated, next_end;
    GSequence *computing; /* of share_t, by `end` */
} cores_t;

typedef struct {
    double end; /* the value of `served` at which it is done */
    actor_t *actor;
} share_t;

static void free_cores(void *argument)
{
    cores_t *cores = argument;
    g_sequence_free(cores->computing);
    g_free(cores);
}

void cores_install(job_t *job)
{
    int host_count;
    const host_t *hosts = topology_hosts(job->setup.topology, &host_count);
    g_autofree int *ranks_on = g_new0(int, host_count);
    g_autofree cores_t **cores_of = g_new0(cores_t *, host_count);
    for (int rank = 0; rank < job->setup.ranks; rank++)
        ranks_on[job->setup.host_of[rank]]++;
    for (int rank = 0; rank < job->setup.ranks; rank++) {
        int host = job->setup.host_of[rank];
        if (ranks_on[host] > hosts[host].cores && !cores_of[host]) {
            cores_of[host] = job_own(job, g_new(cores_t, 1), free_cores);
            *cores_of[host] = (cores_t){.job = job,
                                        .count = hosts[host].cores,
                                        .speed = topology_speed_series(job->setup.topology, host),
                                        .computing = g_sequence_new(g_free)};
        }
        job->actors[rank].cores = cores_of[host];
        job->actors[rank].alone_on_host = ranks_on[host] == 1;
        job->actors[rank].neighbours = ranks_on[host] - 1;
    }
}

double cores_local_speed(const job_setup_t *setup)
{
    int host_count;
    const host_t *hosts = topology_hosts(setup->topology, &host_count);
    return setup->profile->cpu_local_speed > 0 ? setup->profile->cpu_local_speed : hosts[0].speed;
}

double cores_slowness(const job_setup_t *setup, int rank)
{
    return cores_local_speed(setup) /
           (network_host_speed(setup->network, setup->host_of[rank]) * setup->profile->cpu_speed_scale);
}

static double share_of_a_core(const cores_t *cores)
{
    return (double)cores->count / MAX(cores->count, g_sequence_get_length(cores->computing));
}

static double work_between(const series_t *speed, simtime_t start, simtime_t end)
{
    return speed ? series_work(speed, 1, start, end) : (double)(end - start);
}

/* A host that stops for good ends its work past the limit of time, which ends the run. */
static simtime_t work_end(const series_t *speed, simtime_t start, double work)
{
    if (!speed)
        return start + llround(MIN(work, (double)SIMTIME_LIMIT));
    simtime_t end = series_work_end(speed, 1, start, work);
    return end + (end >= SIMTIME_LIMIT);
}

static void catch_up(cores_t *cores)
{
    simtime_t now = cores->job->events->now;
    if (g_sequence_is_empty(cores->computing))
        cores->served = 0;
    else
        cores->served += work_between(cores->speed, cores->updated, now) * share_of_a_core(cores);
    cores->updated = now;
}

static void end_first(void *argument);

static void schedule_first_end(cores_t *cores)
{
    cores->next_end = SIMTIME_NEVER;
    if (g_sequence_is_empty(cores->computing))
        return;
    const share_t *first = g_sequence_get(g_sequence_get_begin_iter(cores->computing));
    double left = MAX(0, first->end - cores->served) / share_of_a_core(cores);
    cores->next_end = work_end(cores->speed, cores->updated, left);
    job_schedule(cores->job, cores->next_end, end_first, cores);
}

static void end_first(void *argument)
{
    cores_t *cores = argument;
    if (cores->job->events->now != cores->next_end)
        return;
    catch_up(cores);
    GSequenceIter *first = g_sequence_get_begin_iter(cores->computing);
    actor_t *actor = ((share_t *)g_sequence_get(first))->actor;
    g_sequence_remove(first);
    schedule_first_end(cores);
    cores->job->events->chain = events_take_chain(cores->job->events, actor);
    actor_enter(actor);
}

static int compare_shares(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const share_t *a = left, *b = right;
    return a->end != b->end ? (a->end > b->end) - (a->end < b->end) : a->actor->rank - b->actor->rank;
}

/* Interruptions are a Poisson process. That has no memory, so the seed, the rank and the time can decide them, and a
 * rank needs no generator of its own. Many at once are as good as normally distributed. */
static double noise_during(const actor_t *actor, double duration)
{
    const double many = 1000;
    const job_t *job = actor->job;
    double expected = duration / (double)SIMTIME_SECOND * job->profile->noise_rate;
    if (expected == 0)
        return 0;
    uint64_t state = actor_random_state(actor);
    double count = 0;
    if (expected > many) {
        double radius = sqrt(-2 * expected * log(random_fraction(&state)));
        count = round(expected + radius * cos(2 * G_PI * random_fraction(&state)));
    } else {
        while ((expected += log(random_fraction(&state))) > 0)
            count++;
    }
    return count * (double)job->profile->noise_duration;
}

void cores_compute(actor_t *actor, simtime_t work)
{
    job_t *job = actor->job;
    double duration = (double)work * cores_slowness(&job->setup, actor->rank);
    /* Work that was cut off at the limit must not come back into range on a faster core. */
    if (G_UNLIKELY(work >= SIMTIME_LIMIT || duration >= (double)SIMTIME_LIMIT)) {
        job_schedule(job, actor_now(actor) + SIMTIME_LIMIT, actor_enter, actor);
        return;
    }
    duration += noise_during(actor, duration);
    cores_t *cores = actor->cores;
    if (!cores) {
        job_schedule(job,
                     work_end(topology_speed_series(job->setup.topology, job->setup.host_of[actor->rank]),
                              actor_now(actor), duration),
                     actor_enter, actor);
        return;
    }
    catch_up(cores);
    events_keep_chain(job->events, actor);
    share_t *share = g_new(share_t, 1);
    *share = (share_t){cores->served + duration, actor};
    g_sequence_insert_sorted(cores->computing, share, compare_shares, NULL);
    schedule_first_end(cores);
}
