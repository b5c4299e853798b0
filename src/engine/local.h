/* The commands that send no message: the start and end of a rank, sleeps, and waits for requests. */
#ifndef RMASIM_ENGINE_LOCAL_H
#define RMASIM_ENGINE_LOCAL_H

#include "engine/job.h"

void local_install(job_t *job);

#endif
