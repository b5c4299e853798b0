/* Guesses whose turn comes next, so that its process can wake while the engine works. A wrong guess costs some wall
 * time, and changes no result. */
#ifndef RMASIM_LIVE_FORECAST_H
#define RMASIM_LIVE_FORECAST_H

#include "live/rank.h"

/* It replaces an earlier time for that rank. */
void forecast_add(GQueue *forecast, rank_t *rank, simtime_t time);

/* Notes that the rank has its turn, and gives the one that is likely to follow, or NULL. */
rank_t *forecast_after(GQueue *forecast, rank_t *rank);

#endif
