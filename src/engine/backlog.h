/* The far end of a long inbox, in a few bytes a message.
 *
 * When all ranks call MPI_Win_lock_all, a good part of all pairs of ranks have a request or a grant waiting at one
 * time. Each differs little from the one before it, so only the differences are kept. Nothing is lost. */
#ifndef RMASIM_ENGINE_BACKLOG_H
#define RMASIM_ENGINE_BACKLOG_H

#include "engine/message.h"

/* Packing takes time, so it begins only when the job has some megabytes of messages. */
enum { BACKLOG_FROM_LENGTH = 16, BACKLOG_FROM_MESSAGES = 1 << 16 };

static inline bool backlog_wants(const actor_t *actor, const message_t *message)
{
    const job_t *job = actor->job;
    return actor->backlog || (actor->inbox_length >= BACKLOG_FROM_LENGTH && message->kind &&
                              (job->pools[POOL_MESSAGE].in_use >= BACKLOG_FROM_MESSAGES || job->setup.packs_early));
}

/* The message may be gone afterwards. */
void backlog_add(actor_t *actor, message_t *message);

/* The oldest message. The backlog ends with its last. */
message_t *backlog_take(actor_t *actor);

#endif
