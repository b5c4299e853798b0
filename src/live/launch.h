/* Starts the ranks' processes. They are the engine's children, and die with it. */
#ifndef RMASIM_LIVE_LAUNCH_H
#define RMASIM_LIVE_LAUNCH_H

#include "live/live.h"
#include "live/rank.h"

/* Sets each rank's `child`, also if it fails on a later one. `shared_path` names the file that has the roster. */
bool launch_ranks(const live_request_t *request, roster_t *roster, const char *shared_path, rank_t *ranks,
                  GError **error);

#endif
