/* What the engine does about a rank that runs for long without an MPI call.
 *
 * Under --compute measured it looks at the rank's CPU clock from time to time, charges what it has used so far, and so
 * can go on to other ranks. The rank runs freely meanwhile, unless others may see its stores: then it is held, so that
 * it gets only a little ahead of them. A burst is the computation between two calls.
 *
 * A rank that spins on its memory is waiting, not computing. A probe finds that out, under either mode. */
#ifndef RMASIM_LIVE_COMPUTING_H
#define RMASIM_LIVE_COMPUTING_H

#include "live/rank.h"

/* How long to wait for the rank before the next look, or 0 for no limit. `previous_ns` is 0 at first. */
long computing_patience(rank_t *rank, long previous_ns);

/* For a rank that has run for that long with nothing queued. Gives a command if there is time to charge. */
bool computing_look(rank_t *rank, long waited_ns, command_t *command_p);

/* For a held rank. Gives a command for what it had computed by then, if that has not been charged. */
bool computing_owes(rank_t *rank, command_t *command_p);

/* For a rank that was spinning. Gives a command if it still is. */
bool computing_spins_on(rank_t *rank, command_t *command_p);

/* How long the command that stands for its spinning may last. */
simtime_t computing_spin_horizon(const rank_t *rank);

/* For each command from its queue: takes off what has been charged already. */
void computing_settle(rank_t *rank, command_t *command);

/* Holds a rank that runs freely. It may fail. */
bool computing_hold(rank_t *rank);

/* Holds those that have got too far ahead. */
void computing_hold_overdue(live_t *live);

/* Whether a rank that has made no call since its CPU clock read `cpu_ns` is at something other than its loop. */
int64_t computing_cpu_ns(rank_t *rank);
bool computing_is_elsewhere(rank_t *rank, int64_t cpu_ns);

void computing_add_caveats(live_t *live);

#endif
