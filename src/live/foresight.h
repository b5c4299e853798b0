/* Fetches a rank's state into the cache before its turn, since the other ranks have pushed it out. It is reached
 * through pointers, so a later stage fetches what an earlier one has made known. None changes anything. */
#ifndef RMASIM_LIVE_FORESIGHT_H
#define RMASIM_LIVE_FORESIGHT_H

#include "live/rank.h"

/* As source_t's `expect` and `prepare`. The first is only for fibers, as a process must be woken then. */
void foresight_expect(source_t *source, int rank, simtime_t time);
void foresight_prepare(source_t *source, int rank);

/* Just before a fiber is resumed. */
void foresight_resume(const rank_t *rank);

#endif
