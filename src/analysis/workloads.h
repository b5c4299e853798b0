/* What each rank has spent its time on, other than waiting for late ranks, and which of that has made it late. */
#ifndef RMASIM_ANALYSIS_WORKLOADS_H
#define RMASIM_ANALYSIS_WORKLOADS_H

#include "base/pages.h"
#include "engine/observer.h"

/* From LOAD_LOCK on, each is one cause of waiting. */
typedef enum {
    LOAD_COMPUTING,
    LOAD_SLEEPING,
    LOAD_SOFTWARE,
    LOAD_MESSAGES,
    LOAD_LOCK,
    LOAD_PROGRESS,
    LOAD_TARGET_BUSY,
    LOAD_MEMORY,
    LOAD_STORAGE,
    LOAD_COUNT,
    LOAD_LATENESS = LOAD_COUNT
} load_t;

/* What every command needs is in its first cache line. */
typedef struct {
    /* 0, or when its stretch has ended unless its exchange goes on. */
    _Alignas(CACHE_LINE_BYTES) simtime_t exchanged_at;
    simtime_t of[LOAD_COUNT];
} workload_t;

typedef struct {
    workload_t *ranks;
    double lateness_from[LOAD_COUNT]; /* the waiting for late ranks that each load of theirs explains */
    struct stretches *stretches;
} workloads_t;

static inline load_t load_of_wait(wait_t cause)
{
    switch (cause) {
    case WAIT_QUEUEING:
        return LOAD_MESSAGES;
    case WAIT_LOCK:
        return LOAD_LOCK;
    case WAIT_PROGRESS:
        return LOAD_PROGRESS;
    case WAIT_TARGET_BUSY:
        return LOAD_TARGET_BUSY;
    case WAIT_MEMORY:
        return LOAD_MEMORY;
    case WAIT_STORAGE:
        return LOAD_STORAGE;
    default:
        return LOAD_LATENESS;
    }
}

workloads_t *workloads_new(int ranks);
void workloads_free(workloads_t *workloads);

void workloads_note(workloads_t *workloads, const record_t *record);

#endif
