/* The far end of a long inbox, in a few bytes a message.
 *
 * When all ranks call MPI_Win_lock_all, a good part of all pairs of ranks have a request or a grant waiting at one
 * time. Each differs little from the one before it, so only the differences are kept. Nothing that is read
 * later is lost. */
#ifndef RMASIM_ENGINE_BACKLOG_H
#define RMASIM_ENGINE_BACKLOG_H

#include "engine/message.h"

enum { BACKLOG_FROM_LENGTH = 16, BACKLOG_FROM_MESSAGES = 1 << 16 };

/* The objects of POOL_PACKED. Stand-ins for transfers come first, and the blocks of backlogs then take their room. */
enum { PACKED_BYTES = sizeof(transfer_t) };

/* Packing takes time, so it begins only when the job has some megabytes of messages. */
static inline bool backlog_is_worthwhile(const job_t *job)
{
    return job->pools[POOL_MESSAGE].in_use >= BACKLOG_FROM_MESSAGES || job->setup.packs_early;
}

static inline bool backlog_wants(const actor_t *actor, const message_t *message)
{
    return actor->backlog ||
           (actor->inbox_length >= BACKLOG_FROM_LENGTH && message->kind && backlog_is_worthwhile(actor->job));
}

/* The message may be gone afterwards. */
void backlog_add(actor_t *actor, message_t *message);

/* The oldest message. The backlog ends with its last. */
message_t *backlog_take(actor_t *actor);
/* Fetches into the cache what that will read. */
void backlog_prepare_take(const actor_t *actor);

#endif
