/* Everything that is gathered while a job runs, inside its region of interest. Its memory does not grow with the length
 * of the run, and at most in step with the ranks. */
#ifndef RMASIM_REPORT_TALLY_H
#define RMASIM_REPORT_TALLY_H

#include "analysis/critical_path.h"
#include "analysis/uncertainty.h"
#include "analysis/workloads.h"
#include "report/locks.h"
#include "report/longest_waits.h"
#include "report/timeline.h"
#include "report/usage.h"

/* Each level adds to the one before, and costs more. */
typedef enum { DETAIL_SUMMARY, DETAIL_JSON, DETAIL_PAGE } detail_t;

typedef struct {
    int64_t count;
    double bytes;
} volume_t;

typedef struct {
    bool are_used;
    volume_t reads, writes;
} file_tally_t;

typedef struct {
    parts_t parts;
    double waited_for; /* by all ranks */
} rank_tally_t;

typedef struct {
    bool inside, entered;
    simtime_t time; /* the sum of its closings, less that of its openings */
    simtime_t opened_at;
} rank_region_t;

typedef struct {
    observer_t observer;
    job_t *job;
    ledger_t *ledger;
    usage_t *usage;
    critical_path_t *path; /* NULL once its chains are given up */
    workloads_t *workloads;
    uncertainty_t *uncertainty; /* NULL unless ranks run and are measured */
    bool has_stated, has_slept;
    volume_t operations[COMMAND_KIND_COUNT]; /* by kind; only those of FAMILY_OPERATION are counted */
    file_tally_t files;

    rank_region_t *regions; /* by rank; NULL until a rank calls MPI_Pcontrol */
    int inside;             /* how many ranks are */
    bool opened;
    simtime_t region_start;

    /* From DETAIL_JSON on; NULL below. Where ranks are too many to show, consecutive ones form a group. */
    rank_tally_t *ranks;
    locks_t *locks;
    longest_waits_t longest_waits;
    int groups, group_size;
    volume_t *traffic; /* [origin's group * groups + target's group] */

    timeline_t *timeline; /* for DETAIL_PAGE */

    /* Set by tally_finish. */
    parts_t total;
    simtime_t predicted, whole_run;
    doubt_t doubt;    /* of `predicted` */
    int region_ranks; /* that were inside the region; 0 if there is none */
} tally_t;

/* Starts to observe the job. */
tally_t *tally_new(job_t *job, detail_t detail);
void tally_free(tally_t *tally);

void tally_finish(tally_t *tally);

/* What follows MPI_Finalize is no part of the prediction. */
static inline bool tally_is_past_the_end(const job_t *job, command_kind_t kind)
{
    return job->finalizing == job->setup.ranks && kind != COMMAND_FINALIZE;
}

/* After tally_finish. */
static inline int tally_ranks_inside(const tally_t *tally)
{
    return tally->region_ranks ? tally->region_ranks : tally->job->setup.ranks;
}

/* One MPI function, over all its sites. */
typedef struct {
    unsigned call;
    int64_t count;
    bool polled;
    double time;
} call_tally_t;

/* Of call_tally_t, by falling time. */
GArray *tally_calls(const tally_t *tally);

typedef struct {
    command_kind_t kind;
    const char *name;
} operation_name_t;

/* In the order in which reports list them. It ends with a NULL name. */
extern const operation_name_t tally_operation_names[];

#endif
