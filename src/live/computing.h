/* Under --compute measured, what the engine does about a rank that runs for long without an MPI call.
 *
 * It charges the CPU time that the rank has used so far, and so can go on to other ranks while this one computes. But a
 * rank that spins on its memory is waiting, not computing: it is held still, and simulated time passes for it until
 * something reaches it. */
#ifndef RMASIM_LIVE_COMPUTING_H
#define RMASIM_LIVE_COMPUTING_H

#include "live/rank.h"

/* How long to wait for the rank before the next look. `previous_ns` is 0 at first. */
long computing_patience(const rank_t *rank, long previous_ns);

/* For a rank that runs with nothing queued, or that is held. Gives a command if there is time to charge. */
bool computing_look(rank_t *rank, command_t *command_p);

/* For each command from its queue: takes off what has been charged already. */
void computing_settle(rank_t *rank, command_t *command);

#endif
