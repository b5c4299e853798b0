/* Guesses whose turn comes next, so that its process can wake while the engine works. A wrong guess costs some wall
 * time, and changes no result. */
#ifndef RMASIM_CARRIER_PROCESS_FORECAST_H
#define RMASIM_CARRIER_PROCESS_FORECAST_H

#include "carrier/process/process.h"

/* It replaces an earlier time for that rank. */
void forecast_add(GQueue *forecast, process_t *process, simtime_t time);

/* Notes that the rank has its turn, and gives the one that is likely to follow, or NULL. */
process_t *forecast_after(GQueue *forecast, process_t *process);

#endif
