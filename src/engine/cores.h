/* Computation on a host's cores. Where more ranks compute than there are cores, each gets an equal share. */
#ifndef RMASIM_ENGINE_CORES_H
#define RMASIM_ENGINE_CORES_H

#include "engine/job.h"

void cores_install(job_t *job);

/* Flops a second of the core that measured the computation. */
double cores_local_speed(const job_setup_t *setup);

/* How much longer that rank's host takes than the core that measured the computation. */
double cores_slowness(const job_setup_t *setup, int rank);

/* Calls actor_enter when the rank has done `work`, which is time on the measuring core. */
void cores_compute(actor_t *actor, simtime_t work);

#endif
