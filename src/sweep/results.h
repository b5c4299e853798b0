/* A sweep's numbers, a row for each point, and the forms in which the user gets them. */
#ifndef RMASIM_SWEEP_RESULTS_H
#define RMASIM_SWEEP_RESULTS_H

#include "engine/waits.h"
#include "sweep/sweep.h"

/* Over the runs that succeeded. A number that is not known is NAN. */
typedef struct {
    int run;       /* the point's first */
    int shown_run; /* the first that succeeded, if any did */
    int succeeded, failed;
    int ranks;
    double seconds, deviation, least, most; /* the mean, and the sample's standard deviation */
    double uncertainty, own_uncertainty;    /* means, as in sweep_record_t */
    GQuark computation;                     /* the file of its first run, or 0 */
    double speedup, efficiency;
    bool is_judged;           /* it has a baseline, and both have an uncertainty */
    bool is_insignificant;    /* noise can explain how it differs from its baseline */
    double waits[WAIT_COUNT]; /* means of the seconds summed over ranks */
} sweep_row_t;

typedef struct {
    const sweep_t *sweep;
    const sweep_plan_t *plan;
    sweep_row_t *rows;
    int row_count;
    bool has_numbers, has_uncertainty, has_insignificant;
    bool shares;      /* some compared points have the same computation */
    bool scales;      /* the compared points differ in their ranks, so efficiency has a meaning */
    GPtrArray *notes; /* sentences that the reader must see: failures and caveats */
    int status;       /* of the first run that failed; 1 if runs are only missing */
} sweep_results_t;

sweep_results_t *sweep_results_gather(const sweep_t *sweep, GError **error);
void sweep_results_free(sweep_results_t *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sweep_results_t, sweep_results_free)

/* "ok", "failed" or "unfinished" */
const char *sweep_row_status(const sweep_results_t *results, const sweep_row_t *row);

wait_t sweep_row_largest_wait(const sweep_row_t *row);

/* What speed-up and efficiency mean here, for g_free, or NULL. */
char *sweep_results_explain(const sweep_results_t *results);

/* The document of the row's shown run, or NULL. */
json_t *sweep_row_report(const sweep_results_t *results, const sweep_row_t *row);

json_t *sweep_results_notes(const sweep_results_t *results, guint most);
json_t *sweep_results_json(const sweep_results_t *results);
GString *sweep_results_summaries(const sweep_results_t *results);
GString *sweep_results_table(const sweep_results_t *results);
GString *sweep_results_csv(const sweep_results_t *results);

/* It links to a page for each point, and makes those that the runs have not written. */
bool sweep_results_write_page(const sweep_results_t *results, const char *path, GError **error);

#endif
