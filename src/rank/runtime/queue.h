/* The rank's side of its queue and its mail. */
#ifndef RMASIM_RANK_RUNTIME_QUEUE_H
#define RMASIM_RANK_RUNTIME_QUEUE_H

#include "command/channel.h"

typedef struct {
    reply_t reply;         /* of the last stop */
    allowance_t allowance; /* what is left of it */
    int64_t bytes;         /* queued since */
    int64_t handed_over;   /* more that a process would have queued */
    void (*on_completion)(const completion_t *completion);
} queue_t;

/* Appends the command as it is. The rank stops if that has FLAG_AWAITED, if it may not run ahead, or if the queue
 * cannot hold it. */
void queue_send(const command_t *command, const int64_t *list, const void *data);

/* Stops the rank until the engine has done all that is queued. */
void queue_stop(void);

/* What is left of the shortcuts that the engine has allowed for this turn. */
const allowance_t *queue_allowance(void);

/* Shows the engine that it gets on with that. */
void queue_count_call_behind(void);

#endif
