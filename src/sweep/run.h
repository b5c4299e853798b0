/* Carries out a sweep's runs, on this machine or through Slurm. `rmasim` is the path of the command, and `runs` are
 * ints. A run that fails is recorded, and is no error. An interrupt is one, whose code is 128 + the signal. */
#ifndef RMASIM_SWEEP_RUN_H
#define RMASIM_SWEEP_RUN_H

#include "sweep/sharing.h"

/* Runs `jobs` at a time, in the sweep's directory. `sharing` may be NULL. */
bool sweep_run_here(const sweep_t *sweep, const char *rmasim, const GArray *runs, sweep_sharing_t *sharing, int jobs,
                    GError **error);

/* Submits a job array of `rmasim sweep --task`, and saves its number. `jobs` is 0 for no limit, and `options` NULL or
 * those for sbatch. */
bool sweep_slurm_submit(sweep_t *sweep, const char *rmasim, const GArray *runs, int jobs, char **options,
                        GError **error);

/* Until the array has left the queue. An interrupt cancels it. */
bool sweep_slurm_wait(const sweep_t *sweep, GError **error);

/* Whether Slurm says that tasks of a stored sweep are still to end. */
bool sweep_slurm_is_queued(const sweep_t *sweep);

#endif
