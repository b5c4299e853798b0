/* A window's memory as the CPUs of one host reach it. */
#ifndef RMASIM_RMA_DIRECT_H
#define RMASIM_RMA_DIRECT_H

#include "engine/host_costs.h"
#include "rma/operation.h"

/* The lines that the library keeps beside a part. Those of the part's own memory count up from 0. */
enum { LINE_OF_LOCK = -1, LINE_OF_ACCUMULATE_LOCK = -2, LINE_OF_SIGNALS = -3 };

static inline line_name_t part_line(const part_t *part, int64_t index)
{
    return (line_name_t){actor_endpoint(part->actor), part->window->number, index};
}

/* direct.c */

/* The rest of the plan for PATH_DIRECT, with the operation as the actor's subject. */
extern const step_t direct_steps[];

/* The actor spends the time of doing the operation to the target's memory, which is `cached_time` at best. */
void direct_charge_access(actor_t *actor, operation_t *operation, simtime_t cached_time);

/* guard.c */

/* Whether a CPU of the target's host must hold a lock to do this operation. */
static inline bool guard_is_needed(const operation_t *operation)
{
    const part_t *target = operation->peer->target;
    const profile_t *profile = target->window->profile;
    return operation_accumulates(operation) && !target->actor->alone_on_host &&
           profile->shm_accumulate_lock != GUARD_NONE && profile_shares_memory(profile) &&
           window_is_allocated(target->window);
}

/* The actor takes that lock, does direct_charge_access, and releases the lock. `done` is then called, in an event of
 * its own, and applies the operation. Those that a target serves keep their order. */
void guard_run(actor_t *actor, operation_t *operation, simtime_t cached_time, void (*done)(operation_t *operation));

#endif
