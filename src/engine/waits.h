/* Why a rank waits. The names are Scalasca's where it has one. */
#ifndef RMASIM_ENGINE_WAITS_H
#define RMASIM_ENGINE_WAITS_H

#include "base/simtime.h"

/* X(constant, name in reports) */
#define WAITS(X) \
    X(LOCK, "lock_contention") \
    X(PROGRESS, "progress") \
    X(TARGET_BUSY, "target_busy") \
    X(FENCE, "fence") \
    X(LATE_POST, "late_post") \
    X(LATE_COMPLETE, "late_complete") \
    X(WINDOW_CREATE, "window_create") \
    X(WINDOW_FREE, "window_free") \
    X(LATE_SENDER, "late_sender") \
    X(LATE_RECEIVER, "late_receiver") \
    X(COLLECTIVE, "collective") \
    X(QUEUEING, "queueing") \
    X(MEMORY, "memory_contention") \
    X(STORAGE, "storage") \
    X(POLLING, "polling") \
    X(FINALIZE, "finalize")

#define WAIT_CONSTANT(constant, name) WAIT_##constant,
typedef enum { WAITS(WAIT_CONSTANT) WAIT_COUNT } wait_t;

#define WAIT_TEXT(constant, name) name,
static inline const char *wait_name(wait_t wait)
{
    static const char *const names[] = {WAITS(WAIT_TEXT)};
    return names[wait];
}

/* What delayed a chain of messages, by cause. A reply inherits the delays of its request, so the message that ends a
 * wait explains all of it. */
typedef struct {
    simtime_t began;       /* when another rank made the call that started the chain; 0 if this rank did */
    simtime_t lock;        /* in a lock's queue, or in failed attempts */
    simtime_t progress;    /* until the target came into MPI */
    simtime_t target_busy; /* behind other messages that the target served */
    simtime_t queueing;    /* at NICs and links */
    wait_t late;           /* the name of the wait until `began` */
    int32_t late_rank;     /* who made that call, if that need not be the sender */
} delays_t;

#endif
