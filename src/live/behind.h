/* Lets the engine go on without a rank that waits in a loop, which saves a stop for each of the loop's calls.
 *
 *   parked      in a row of polls: the engine is in one open-ended poll
 *   repeating   in a loop of fetches, flushes, sleeps and polls: the engine is given the loop's turn again and again
 *   spinning    held in a loop on memory alone: an open-ended poll too
 *
 * Before anything changes that the rank could see, it catches up: it really makes the calls that it is behind by, at
 * full speed and without stopping. So it takes every turn that it would have taken under --exact, and sees in each what
 * it would have seen. It also catches up at a horizon, in case that it has left its loop by itself, which is a miss. */
#ifndef RMASIM_LIVE_BEHIND_H
#define RMASIM_LIVE_BEHIND_H

#include "live/rank.h"

/* For a poll that takes time, as the engine enters it. */
void behind_consider_parking(rank_t *rank);

/* For a held rank, as the engine enters the open-ended poll that stands for its spinning. */
void behind_spin(rank_t *rank, simtime_t horizon);

/* For a rank whose last command is done. Gives the next, if the rank is repeating or now begins to. */
bool behind_repeat(rank_t *rank, command_t *command_p);

/* Where the result of a repeated fetch belongs, or 0 if the rank will take it from its loop's history. Any other
 * address stays as it is. */
uint64_t behind_result_address(const rank_t *rank, uint64_t address);

/* The rank stays behind. */
void behind_catch_up(rank_t *rank);

/* It catches up, and is in step from then on. */
void behind_wake(rank_t *rank);

/* Whether a repeating rank fetches any of those bytes, and whether all that it fetches is as it was. */
bool behind_fetches(const rank_t *rank, spot_t spot);
bool behind_results_hold(const rank_t *rank);

#endif
