/* A real job for the targets that give commands. */
#ifndef RMASIM_TESTS_FUZZ_JOB_H
#define RMASIM_TESTS_FUZZ_JOB_H

#include "engine/job.h"

/* Runs the source that `connect` gives, with a report, for a short simulated time. The input chooses the profile: after
 * "#!" it has a digit for the ranks on a host, and one for each key. */
void fuzz_job(const char *input, int ranks, source_t *(*connect)(void *context, const job_setup_t *setup),
              void *context);

#endif
