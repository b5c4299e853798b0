/* The critical path: the chain of activities that ends the run, summed by rank, call site and link.
 *
 * With a region of interest, the predicted time is the longest total that a rank has spent inside. Each time that a
 * rank leaves the region and raises that record, the end of its chain makes up the rise. */
#ifndef RMASIM_ANALYSIS_CRITICAL_PATH_H
#define RMASIM_ANALYSIS_CRITICAL_PATH_H

#include "engine/job.h"

typedef struct {
    label_t label; /* its endpoint is a rank */
    simtime_t time;
} path_item_t;

/* The path stays with one rank, or mostly so if there were too many of these. */
typedef struct {
    int rank;
    simtime_t start, end;
} path_segment_t;

typedef struct {
    job_t *job;
    /* Complete after critical_path_finish. */
    simtime_t length;
    simtime_t of[ACTIVITY_COUNT];
    GHashTable *items; /* a set of path_item_t */
    GArray *segments;

    simtime_t shortest_segment;
    /* The latest rise, which a later one of the same round may replace. */
    struct {
        chain_t chain;
        simtime_t length, end;
    } rise;
    chain_t at_finish;
    bool has_finished;
} critical_path_t;

/* Before the job's first event. */
critical_path_t *critical_path_new(job_t *job);
void critical_path_free(critical_path_t *path);

/* Forgets what has counted. */
void critical_path_reset(critical_path_t *path);

/* The first rank enters the region, or the last one leaves it. */
void critical_path_resume(critical_path_t *path);
void critical_path_pause(critical_path_t *path);

/* A rank that entered the region at `entered` leaves it now, and has been inside for `total`. */
void critical_path_leave(critical_path_t *path, simtime_t entered, simtime_t total);

/* A command is done. The path ends with the first MPI_Finalize that is, or in a run that is cut short with the last
 * command. */
static inline void critical_path_note_command(critical_path_t *path, bool is_finalize)
{
    if (!path->has_finished)
        path->at_finish = path->job->events->chain;
    path->has_finished |= is_finalize;
}

/* As critical_path_leave, for the rank with the longest total when the run ends at `end`. */
void critical_path_finish(critical_path_t *path, simtime_t entered, simtime_t total, simtime_t end);

/* A set of activities, as a bit for each. */
#define ACTIVITIES(one) (1U << ACTIVITY_##one)
enum {
    OUTSIDE_MPI = ACTIVITIES(COMPUTING) | ACTIVITIES(SLEEPING),
    IN_SOFTWARE = ACTIVITIES(SOFTWARE) | ACTIVITIES(SERVING),
    FOR_BANDWIDTH = ACTIVITIES(SENDING) | ACTIVITIES(LINK_BACKLOG),
    ON_LINKS = ACTIVITIES(LATENCY) | FOR_BANDWIDTH,
    IN_TRANSIT = ON_LINKS | ACTIVITIES(PASSING) | ACTIVITIES(NIC_BACKLOG),
    ALL_ACTIVITIES = (1U << ACTIVITY_COUNT) - 1
};

simtime_t critical_path_time(const critical_path_t *path, unsigned activities);

/* The fields of a label that tell one sum from another. */
enum { BY_RANK = 1, BY_LINK = 2, BY_SITE = 4, BY_ACTIVITY = 8 };

/* Sums those activities. It returns path_item_t by falling time, in whose labels the other fields are 0. */
GArray *critical_path_sums(const critical_path_t *path, unsigned activities, unsigned fields);

#endif
