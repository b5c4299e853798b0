/* The program's sends, receives and probes. */
#ifndef RMASIM_ENGINE_TWO_SIDED_H
#define RMASIM_ENGINE_TWO_SIDED_H

#include "engine/job.h"

void two_sided_install(job_t *job);

#endif
