/* On how many of this machine's cores the ranks compute.
 *
 * Ranks that run side by side may slow each other, in memory or as threads of one core, which the simulated ranks would
 * not. So now and then a round of long bursts, one for each rank, gets half as many cores. If bursts before the same
 * call are then clearly quicker, the run keeps to those cores. No time is scaled, so a wrong choice of fewer cores only
 * makes the run take longer. */
#ifndef RMASIM_COMPUTATION_CROWDING_H
#define RMASIM_COMPUTATION_CROWDING_H

#include "base/simtime.h"

/* Ranks with shorter bursts seldom run side by side. */
#define CROWDING_LEAST_BURST (500 * SIMTIME_US)

typedef struct crowding crowding_t;

/* `cores` are those that the run may use. */
crowding_t *crowding_new(int ranks, int cores);
void crowding_free(crowding_t *crowding);

/* The rank begins a turn. Returns how many cores it is to share with the others, or 0 for all. */
int crowding_begin_turn(crowding_t *crowding, int rank);

/* The rank has computed for that much longer, in a burst that goes on. Returns its cores, which may now be more. */
int crowding_advance(crowding_t *crowding, int rank, simtime_t time);

/* Takes note of a long burst that has ended at that site. Returns how much of it fewer cores are known to save. */
simtime_t crowding_judge(crowding_t *crowding, int rank, unsigned site, simtime_t burst);

#endif
