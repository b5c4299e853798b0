/* One-sided communication: windows, operations and their synchronization. */
#ifndef RMASIM_RMA_RMA_H
#define RMASIM_RMA_RMA_H

#include "engine/job.h"

/* Teaches a new job the window commands. */
void rma_install(job_t *job);

#endif
