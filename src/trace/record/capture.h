/* Records a simulated job as a trace. */
#ifndef RMASIM_TRACE_RECORD_CAPTURE_H
#define RMASIM_TRACE_RECORD_CAPTURE_H

#include "engine/job.h"

typedef struct capture capture_t;

/* Starts to observe the job. A path that cannot be written is refused now, not after the run. */
capture_t *capture_new(job_t *job, const char *path, GError **error);
void capture_free(capture_t *capture);

/* For a job that has run to its end. */
bool capture_finish(capture_t *capture, GError **error);

#endif
