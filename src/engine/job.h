/* A job: the ranks of one program on a network, and all that they share. */
#ifndef RMASIM_ENGINE_JOB_H
#define RMASIM_ENGINE_JOB_H

#include "base/pool.h"
#include "engine/observer.h"
#include "host/host.h"
#include "network/network.h"
#include "profile/profile.h"

typedef struct actor actor_t;
typedef struct job job_t;

/* A command is a plan of steps, up to a NULL. A step returns true when it is done. One that returns false is called
 * again whenever a message has reached its rank, so it must be cheap, and keep its state in the actor. */
typedef bool (*step_t)(actor_t *actor);

typedef struct {
    const step_t *steps;
    bool serves; /* it serves waiting messages on entry, as well as while it waits */
    /* NULL, or says what the rank waits for, to follow "waits in MPI_X ". */
    void (*explain)(const actor_t *actor, GString *text);
} plan_t;

typedef struct {
    const profile_t *profile;
    topology_t *topology;
    network_t *network;
    hosts_t *hosts; /* NULL under shm.memory=flat */
    events_t *events;
    source_t *source;
    int ranks;
    const int *host_of;        /* by rank */
    int first_endpoint;        /* rank 0's in the network; the others follow it */
    bool computes;             /* charge the commands' computation */
    bool leaves_windows_alone; /* no rank loads or stores its own part of a window, as in a benchmark */
    bool packs_early;          /* for tests of backlog.h: also in a small job */
    uint32_t seed;             /* of the noise */
    simtime_t time_limit;      /* 0 for none */
} job_setup_t;

/* A finding is a sentence about one rank, in an error. The command line adds the call's name and source line. */
typedef struct {
    int rank;
    unsigned call, site;
    char *text;
} finding_t;

/* Everything that a job allocates and a failure may strand is in one of these. */
typedef enum {
    POOL_MESSAGE,
    POOL_PACKED,
    POOL_SEND,
    POOL_RECEIVE,
    POOL_COLLECTIVE,
    POOL_OPERATION,
    POOL_RMA_CONTROL,
    POOL_PEER,
    POOL_POSTS,
    POOL_COUNT
} job_pool_t;

struct job {
    job_setup_t setup;
    const profile_t *profile;
    const profile_t *shared_memory_profile; /* NULL until a window needs it: see rma/shared_memory.c */
    events_t *events;
    actor_t *actors;
    plan_t plans[COMMAND_KIND_COUNT];
    observer_t *observers;
    pool_t pools[POOL_COUNT];
    GHashTable *owned; /* objects of job_own, and how to free each */

    GHashTable *groups;  /* the member lists that are no range */
    GHashTable *joins;   /* communicators that some members have yet to join */
    struct files *files; /* of files.c */
    int64_t contexts;
    int window_count;
    int started, finalizing, ended; /* counts of ranks */
    simtime_t finish;               /* when the last rank called MPI_Finalize */
    simtime_t horizon;              /* of the latest event that it has scheduled */
    int last_rank;
    int64_t messages, message_bytes;
    bool has_retries; /* an attempt to take a lock has failed, and was repeated */
    /* While the events have chains: all operations, and the fetches that came too early for a change that they waited
     * for. */
    int64_t watched_operations, fetches_in_vain;

    bool is_deadlocked;
    GError *error;
    GArray *findings; /* of finding_t, which go with the error */
};

/* Its ranks start at the current time. */
job_t *job_new(const job_setup_t *setup);
void job_free(job_t *job);
void job_observe(job_t *job, observer_t *observer);

/* Runs the network until the job has ended. On failure, job->findings may say more than the error. */
bool job_run(job_t *job, GError **error);

/* A job that is alone has deadlocked when no event is left. Beside another, whose events go on, it must be watched:
 * job_fail_if_stuck is then called from time to time. */
void job_watch(job_t *job);
void job_fail_if_stuck(job_t *job);

/* Ends the run, unless it has failed already. Takes the error. */
void job_fail(job_t *job, GError *error);

/* Whether the user has set one, and not just the range of simulated time. */
static inline bool job_has_time_limit(const job_t *job)
{
    return job->setup.time_limit < SIMTIME_LIMIT - 1;
}

/* For a time past setup.time_limit. */
void job_fail_at_limit(job_t *job);
void job_add_finding(job_t *job, const actor_t *actor, char *text);

/* Appends "rank 3" or "ranks 1, 2, 5 and 9 more", from an array of int. */
void job_list_ranks(GString *text, const GArray *ranks);

/* job_disown frees the object with `release`, and so does job_free if it is still there. `release` must not disown. */
void *job_own(job_t *job, void *object, GDestroyNotify release);
void job_disown(job_t *job, void *object);

/* Every event of a job goes through this, or job_watch would take its wait for a deadlock. */
static inline void job_schedule_prepared(job_t *job, simtime_t time, event_handler_t handler, void *argument,
                                         event_handler_t prepare, chain_t chain)
{
    job->horizon = MAX(job->horizon, time);
    events_schedule_after(job->events, time, handler, argument, prepare, chain);
}

static inline void job_schedule_after(job_t *job, simtime_t time, event_handler_t handler, void *argument,
                                      chain_t chain)
{
    job_schedule_prepared(job, time, handler, argument, NULL, chain);
}

/* For an event that is due now, or whose handler finds its chain elsewhere. */
static inline void job_schedule(job_t *job, simtime_t time, event_handler_t handler, void *argument)
{
    job_schedule_after(job, time, handler, argument, job->events->chain);
}

static inline bool job_has_data(const job_t *job)
{
    return job->setup.source->memory != NULL;
}

/* Whether most operations belong to loops that fetch a word until it changes. */
static inline bool job_waits_by_fetching(const job_t *job)
{
    return 2 * job->fetches_in_vain > job->watched_operations;
}

static inline bool job_same_host(const job_t *job, int rank, int other)
{
    return job->setup.host_of[rank] == job->setup.host_of[other];
}

#endif
