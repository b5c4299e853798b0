/* How something that a command started tells its rank that it is complete.
 *
 * It keeps a ticket, and hands that in when it completes. A rank uses a request's number again and again, so the ticket
 * also says which use, or generation, is meant. */
#ifndef RMASIM_ENGINE_REQUEST_H
#define RMASIM_ENGINE_REQUEST_H

#include "engine/actor.h"

/* With NO_REQUEST it stands for a command that blocks, and the generation is that command's thread. */
typedef struct {
    int32_t request;
    uint32_t generation;
} ticket_t;

/* Starts the current command's request. If it has none, the command itself waits for one more completion. */
ticket_t request_open(actor_t *actor);

/* `outcome` may be NULL. */
void request_complete(actor_t *actor, ticket_t ticket, const completion_t *outcome);

/* NULL unless the request is active. */
request_slot_t *request_find(const actor_t *actor, int64_t request);

#endif
