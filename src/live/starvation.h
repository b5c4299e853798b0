/* Tells when a program hangs because of its MPI library's progress.
 *
 * A rank starves others if it loops on calls that serve no messages while one waits for it. That is a hang if no loop
 * will end by itself, which nobody can know for sure. So every rank must have been blocked, or in a loop without news,
 * for a long time: longer where a loop counts or reads the clock. */
#ifndef RMASIM_LIVE_STARVATION_H
#define RMASIM_LIVE_STARVATION_H

#include "live/rank.h"

/* Ends the job if that rank makes it hang. It is cheap unless the rank has starved others for long. */
void starvation_check(rank_t *rank);

/* Adds to the finding of a rank that spins, if it starves others. */
void starvation_explain(const rank_t *rank, finding_t *finding);

#endif
