/* What the doubt in measured computation does to the prediction.
 *
 * Each rank's clock has a doubt: by that much it might be earlier without this machine's noise. A burst adds its own. A
 * rank that waits for another takes over the other's, as far as the wait goes. So the doubt at the end is that of the
 * bursts on the critical path. It is an upper estimate, since without their noise another path may be the longest. */
#ifndef RMASIM_ANALYSIS_UNCERTAINTY_H
#define RMASIM_ANALYSIS_UNCERTAINTY_H

#include "engine/job.h"

#include <math.h>

typedef struct uncertainty uncertainty_t;

uncertainty_t *uncertainty_new(const job_t *job);
void uncertainty_free(uncertainty_t *uncertainty);

/* For every command. One that `counts` is part of the prediction. Returns how much of its waiting noise can explain. */
simtime_t uncertainty_note(uncertainty_t *uncertainty, const record_t *record, bool counts);

/* Whether such a wait can be for another rank's computation. */
static inline bool uncertainty_passes_through(wait_t cause)
{
    return cause != WAIT_TARGET_BUSY && cause != WAIT_QUEUEING && cause != WAIT_MEMORY && cause != WAIT_STORAGE;
}

/* Forgets what has counted. */
void uncertainty_reset(uncertainty_t *uncertainty);

doubt_t uncertainty_total(const uncertainty_t *uncertainty);

/* How much of the difference between two runs noise can explain. Noise that they share cancels, as far as it weighs the
 * same in both. `own` is what a run does not share with the other. */
static inline double uncertainty_between(double all, double own, double other_all, double other_own)
{
    return own + other_own + fabs((all - own) - (other_all - other_own));
}

#endif
