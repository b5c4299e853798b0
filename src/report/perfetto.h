/* Writes every call of a job in the Trace Event Format, which Perfetto's viewer and trace processor read. Events go to
 * a scratch file as they happen, so memory does not grow with the length of the run. */
#ifndef RMASIM_REPORT_PERFETTO_H
#define RMASIM_REPORT_PERFETTO_H

#include "engine/job.h"
#include "report/fields.h"

typedef struct perfetto perfetto_t;

/* Starts to observe the job. `path` only tells whether to compress, and is named in errors. */
perfetto_t *perfetto_new(job_t *job, const char *path, GError **error);
void perfetto_free(perfetto_t *perfetto);

/* The document gives the critical path, and tells whether the run was cut short. */
bool perfetto_finish(perfetto_t *perfetto, const char *path, const json_t *document, GError **error);

#endif
