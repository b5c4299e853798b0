/* A large buffer that a rank has lent to a put, an accumulate or a send, instead of giving a copy. MPI forbids the
 * program to change it until that is complete at its origin, so the engine reads it when it lands, or else just before
 * it is complete. The command has the buffer as its `address`, and no data. */
#ifndef RMASIM_ENGINE_LOAN_H
#define RMASIM_ENGINE_LOAN_H

#include "engine/actor.h"

typedef struct loan loan_t;

static inline bool loan_is_offered(const actor_t *actor)
{
    const command_t *command = &actor->order.command;
    bool only_gives = command_uses(command->kind, USES_DATA) && !command_has(command->kind, TRAIT_FETCHES) &&
                      command_family(command->kind) != FAMILY_COLLECTIVE;
    return command->address && only_gives && job_has_data(actor->job);
}

/* That of the actor's command, for g_free. */
loan_t *loan_take(actor_t *actor);

/* Reads all of it. If the program is seen to have changed it, the result gets a caveat. */
void loan_read(const loan_t *loan, void *to);

/* Frees the loan, and returns a copy of its bytes. That is NULL if memory is short, and then the job has failed. */
void *loan_end(loan_t *loan);

#endif
