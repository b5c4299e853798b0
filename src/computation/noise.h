/* How much of a measured burst of computation may be this machine's noise, as far as one pass can tell.
 *
 * Noise only lengthens a burst. Where most of the latest bursts before one call were about equally long, what a burst
 * takes beyond the least of them is suspect, if noise can be that large. Other bursts are taken to have as much noise
 * as those have on average. */
#ifndef RMASIM_COMPUTATION_NOISE_H
#define RMASIM_COMPUTATION_NOISE_H

#include "base/simtime.h"

typedef struct noise noise_t;

noise_t *noise_new(int ranks);
void noise_free(noise_t *noise);

/* Takes note of a burst that has ended at that site, and returns how much of it is in doubt. */
simtime_t noise_judge(noise_t *noise, int rank, unsigned site, simtime_t burst);

/* The most that noise is taken to add to a burst of that length. */
simtime_t noise_limit(simtime_t burst);

/* What is in doubt even of a burst that takes the same time whenever it is measured. */
static inline simtime_t noise_least_doubt(simtime_t burst)
{
    return burst / 100;
}

#endif
