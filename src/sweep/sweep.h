/* A sweep and the folder that keeps it: sweep.json, and a record, a report and a log for each run. docs/sweeps.md has
 * the format. */
#ifndef RMASIM_SWEEP_SWEEP_H
#define RMASIM_SWEEP_SWEEP_H

#include "sweep/plan.h"

typedef struct {
    sweep_plan_t plan;
    char *folder;      /* as the user named it */
    char *real_folder; /* absolute, with a final slash */
    int lock;
    bool shares;    /* runs may share their computation */
    bool has_pages; /* the first run of each point writes one */

    /* A record belongs to the sweep if it has this token, or if its id is a key of `reused`. Others are stale. */
    char *token;
    json_t *reused;
    char *directory, *environment; /* of the runs */
    char *slurm_job;               /* NULL, or "ID" or "ID;CLUSTER" */
} sweep_t;

typedef enum { SWEEP_REUSE_UNCHANGED, SWEEP_REUSE_NONE, SWEEP_REUSE_ALL } sweep_reuse_t;

sweep_t *sweep_new(void);
void sweep_free(sweep_t *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sweep_t, sweep_free)

/* Opens a stored sweep. */
sweep_t *sweep_open(const char *folder, GError **error);

/* Creates and locks the folder of a sweep that has its plan. NULL is a folder named after the plan. */
bool sweep_begin(sweep_t *sweep, const char *folder, GError **error);

/* Takes over the stored runs that may be reused, and says so on standard error. Returns the others, as ints. */
GArray *sweep_find_pending(sweep_t *sweep, sweep_reuse_t reuse);

bool sweep_save(const sweep_t *sweep, GError **error);

/* "FOLDER/ID.SUFFIX", for g_free. */
char *sweep_run_path(const sweep_t *sweep, const char *folder, int run, const char *suffix);

/* How a run ended. It lasts as long as its `json`. */
typedef struct {
    json_t *json;
    int status;
    const char *message; /* of a failure */
    int ranks;
    double seconds;
    double uncertainty, own_uncertainty; /* NAN from a release that had none; the second leaves out what it shares */
    const char *computation;             /* the file that it shares its computation by, or NULL */
    json_t *waits, *caveats, *inputs;
} sweep_record_t;

/* Stores how a run has ended, from its status and the files that it left. */
bool sweep_record_write(const sweep_t *sweep, int run, int status, json_t *inputs, GError **error);

/* record->json is left NULL for a run that has not ended in this sweep. */
bool sweep_record_read(const sweep_t *sweep, int run, sweep_record_t *record, GError **error);
void sweep_record_clear(sweep_record_t *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sweep_record_t, sweep_record_clear)

#endif
