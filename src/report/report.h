/* What the user is shown of a job: progress, the summary, JSON, the page and the trace for Perfetto. */
#ifndef RMASIM_REPORT_REPORT_H
#define RMASIM_REPORT_REPORT_H

#include "analysis/races/races.h"
#include "engine/job.h"
#include "platform/placement.h"

/* Its strings must outlast the report. */
typedef struct {
    char **command; /* the program and its arguments, or the trace */
    bool replayed;
    const char *platform, *profile; /* as the user named them; the platform is NULL for the built-in one */
    char **settings;                /* NULL, or each KEY=VALUE of --set */
    const char *background;         /* the trace of a second job on the network, or NULL */
    const char *computation;        /* the file that it is kept in, or NULL */
    uint64_t computation_digest;    /* of what that file holds */
    placement_request_t placement;
    const char *factors;                  /* their file, or NULL */
    const char *carrier, *carrier_reason; /* NULL for a replay */
    races_t *races;                       /* NULL unless they are looked for */
    bool quiet;
    bool saves_timeline;                /* in the JSON */
    const char *json, *html, *perfetto; /* paths, or NULL */
} report_request_t;

typedef struct report report_t;

/* Starts to observe the job. An output that cannot be written is refused now, not after the run. */
report_t *report_new(const report_request_t *request, job_t *job, GError **error);

/* The digest of computation that is being kept is known only once the job has run. */
void report_set_computation_digest(report_t *report, uint64_t digest);

/* For a job that has run to its end: prints the summary to standard error, and writes the files. */
bool report_finish(report_t *report, GError **error);

/* Why a job stopped before its end. */
typedef struct {
    const char *reason;
    char **findings; /* lines about its ranks */
    bool prints_summary;
} cut_short_t;

/* For such a job. The files go beside those that were asked for, such as run.partial.json for run.json. */
bool report_finish_partial(report_t *report, cut_short_t cut, GError **error);

/* That name, for g_free. */
char *report_partial_path(const char *path);

void report_free(report_t *report);

#endif
