/* Writes a simulated job as an OTF2 archive, DIR/traces.otf2, for Vampir and its kin. */
#ifndef RMASIM_REPORT_OTF2_EXPORT_H
#define RMASIM_REPORT_OTF2_EXPORT_H

#include "engine/job.h"

typedef struct exporter export_t;

/* Starts to observe the job. The folder must be new, empty or an earlier archive, and is checked now. */
export_t *export_new(job_t *job, const char *folder, GError **error);
void export_free(export_t *exporter);

/* For a job that has run to its end. The folder appears whole or not at all. */
bool export_finish(export_t *exporter, GError **error);

#endif
