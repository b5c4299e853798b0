/* The time of MPI-IO. */
#ifndef RMASIM_ENGINE_FILES_H
#define RMASIM_ENGINE_FILES_H

#include "engine/job.h"

void files_install(job_t *job);

#endif
