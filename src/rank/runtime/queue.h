/* The rank's side of its queue and its mail. */
#ifndef RMASIM_RANK_RUNTIME_QUEUE_H
#define RMASIM_RANK_RUNTIME_QUEUE_H

#include "command/command.h"

typedef struct {
    reply_t reply;    /* of the last stop */
    uint64_t resumes; /* how many there have been */
    int64_t bytes;    /* queued since */
    void (*on_completion)(const completion_t *completion);
} queue_t;

/* Appends the command as it is. The rank stops if that has FLAG_AWAITED, or if the queue cannot hold it. */
void queue_send(const command_t *command, const int64_t *list, const void *data);

/* Stops the rank until the engine has done all that is queued. */
void queue_stop(void);

#endif
