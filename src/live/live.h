/* The source whose ranks are processes of the user's program. A process has one at a time. */
#ifndef RMASIM_LIVE_LIVE_H
#define RMASIM_LIVE_LIVE_H

#include "engine/job.h"

typedef struct {
    char **command;             /* the program and its arguments */
    const char *library_folder; /* of the rank's library */
    char **debugger;            /* NULL, or the command under which one rank runs */
    int debugged_rank;
    int64_t fold_bytes; /* as in roster_t */
} live_request_t;

typedef struct live live_t;

/* No process starts yet. */
live_t *live_new(const job_setup_t *setup, GError **error);
source_t *live_source(live_t *live);

bool live_start(live_t *live, const live_request_t *request, GError **error);

/* After a job that has run to its end, waits for the processes. Fails with the status of the first rank that did. */
bool live_finish(live_t *live, GError **error);

/* For a job that has failed: kills the ranks. If the death of one is what made it fail, that replaces the error. */
void live_abandon(live_t *live, job_t *job, GError **error);

void live_free(live_t *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(live_t, live_free)

#endif
