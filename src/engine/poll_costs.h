/* What a profile gives to the rules of command/polls.h. */
#ifndef RMASIM_ENGINE_POLL_COSTS_H
#define RMASIM_ENGINE_POLL_COSTS_H

#include "command/polls.h"
#include "profile/profile.h"

static inline poll_costs_t poll_costs_of(const profile_t *profile)
{
    return (poll_costs_t){profile->progress_poll, profile->flush_cost, profile->progress_wtime != WTIME_IGNORES,
                          profile->progress_sync != SYNC_IGNORES};
}

#endif
