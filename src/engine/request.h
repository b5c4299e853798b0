/* How something that a command started tells its rank that it is complete. */
#ifndef RMASIM_ENGINE_REQUEST_H
#define RMASIM_ENGINE_REQUEST_H

#include "engine/actor.h"

/* A request and the use of its number that is meant. With NO_REQUEST it stands for the current command. */
typedef struct {
    int32_t request;
    uint32_t generation;
} ticket_t;

/* For the current command's request, or else makes one more answer due. */
ticket_t request_open(actor_t *actor);

/* `outcome` may be NULL. */
void request_complete(actor_t *actor, ticket_t ticket, const completion_t *outcome);

/* NULL unless the request is active. */
request_slot_t *request_find(const actor_t *actor, int64_t request);

#endif
