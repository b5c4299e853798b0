/* What reports and recorders are told as a job runs. Every function may be NULL. */
#ifndef RMASIM_ENGINE_OBSERVER_H
#define RMASIM_ENGINE_OBSERVER_H

#include "engine/source.h"
#include "engine/waits.h"

enum { NO_RANK = -1, NO_WINDOW = -1 };

/* One command, once it is done. It followed `computed` time outside MPI, which ended at `began`. Its own time is
 * software + transfer + the waits, unless it is `outside` MPI as well: a sleep, or a loop on libc's clock. */
typedef struct {
    int rank;
    const order_t *order; /* its data may be gone */
    const reply_t *reply;
    simtime_t computed, began, ended;
    bool outside;
    simtime_t software, transfer, waited;
    simtime_t waits[WAIT_COUNT];
    int window;               /* numbered from 0 in order of creation, or NO_WINDOW */
    int peer;                 /* the world rank that it addressed, or NO_RANK */
    int late_rank, slow_rank; /* see record_culprit */
    int holder;               /* the world rank whose release ended its wait for a lock, or NO_RANK */
} record_t;

/* The world rank that a wait was for, or NO_RANK: the one that came late, or the one whose answer was held up. */
static inline int record_culprit(const record_t *record, wait_t cause)
{
    bool held_up = cause == WAIT_LOCK || cause == WAIT_PROGRESS || cause == WAIT_TARGET_BUSY || cause == WAIT_QUEUEING;
    return held_up ? record->slow_rank : cause == WAIT_STORAGE ? NO_RANK : record->late_rank;
}

typedef struct observer observer_t;

struct observer {
    void (*command_done)(observer_t *observer, const record_t *record);
    /* Requests wait for the lock of that world rank: `length` of them from now on. */
    void (*lock_queue)(observer_t *observer, simtime_t now, int window, int rank, int length);
    /* A request is complete. That may be before the command that started it is done. */
    void (*request_done)(observer_t *observer, int rank, const completion_t *completion);
    /* A one-sided operation, which only its address identifies, starts; and later it reaches its target's memory. */
    void (*operation_started)(observer_t *observer, const void *operation, int origin);
    void (*operation_landed)(observer_t *observer, const void *operation, command_kind_t kind, int target);
    /* Before a command's first step. One observer of a job may label the order, and then hears of the two below. */
    void (*command_begins)(observer_t *observer, int rank, order_t *order);
    /* An operation has read or `changed` its target's memory. `result` is NULL, or what it has fetched. If it
     * has missed a dynamic window's memory, that is an error, unless this returns that the cause is being reported. */
    bool (*operation_applied)(observer_t *observer, uint32_t label, bool changed, const void *result);
    /* A receive or a probe has found a message of that size. */
    void (*message_matched)(observer_t *observer, uint32_t send, uint32_t receive, int64_t bytes);
    /* A hint: the rank's command may soon be done, so what that reads should be in the cache. */
    void (*prepare)(observer_t *observer, int rank);
    observer_t *next;
};

#endif
