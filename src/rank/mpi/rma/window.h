/* Windows, as one rank knows them. The engine runs the protocols; the rank keeps what it needs to refuse misuse. */
#ifndef RMASIM_RANK_MPI_RMA_WINDOW_H
#define RMASIM_RANK_MPI_RMA_WINDOW_H

#include "command/hints.h"
#include "command/outstanding.h"
#include "rank/mpi/comm/group.h"
#include "rank/mpi/core/object.h"
#include "rank/mpi/p2p/request.h"
#include "rank/mpi/rma/pending.h"
#include "rank/mpi/rma/staged.h"
#include "rank/runtime/runtime.h"

typedef enum {
    EPOCH_NONE,
    EPOCH_AFTER_FENCE, /* a fence opens an epoch only if an operation follows it */
    EPOCH_FENCE,
    EPOCH_START,
    EPOCH_LOCK,
    EPOCH_LOCK_ALL
} epoch_t;

typedef struct {
    object_t object;
    group_t *group;
    window_flavor_t flavor;
    hints_t hints;
    int accumulate_granularity; /* only reported, since each accumulate is atomic as a whole */

    window_part_t own;
    uintptr_t base;             /* of that part */
    const window_part_t *parts; /* NULL if all are like `own`, `stride` bytes apart */
    int64_t stride;
    char *memory; /* what the engine allocated, if anything */
    shared_span_t memory_span, parts_span;
    void *attached; /* a tsearch tree of regions */

    epoch_t access;
    peer_set_t targets;  /* of EPOCH_START or EPOCH_LOCK */
    peer_set_t strays;   /* those of `targets` that the program has accessed without locking them */
    request_t *exposure; /* from MPI_Win_post until its epoch ends */
    outstanding_t outstanding;
    uint64_t last_row; /* of runtime_poll_window */
    staged_t staged;
    pending_lists_t *pending;
    int completions_under_way; /* in any thread */
    uintptr_t last_fetched;    /* the buffer of its latest fetch, or 0 */
    const void *last_type;     /* of its latest operation: a hint, which may be gone */
} window_t;

/* Fails with MPI_ERR_WIN. */
static inline int window_get(window_handle_t handle, window_t **window_p)
{
    object_t *object = NULL;
    int error = object_get(HANDLE_WINDOW, handle, &object);
    *window_p = (window_t *)object;
    return error;
}

static inline command_t window_command(const window_t *window, command_kind_t kind)
{
    command_t command = runtime_command(kind);
    command.object = handle_index(window->object.handle);
    return command;
}

static inline window_part_t window_part(const window_t *window, int rank)
{
    return window->parts ? window->parts[rank]
                         : (window_part_t){window->own.bytes, window->own.unit, rank * window->stride};
}

/* runtime_ask for a call on the window. The next call is likely to be on it too, and finds the caches cold. */
const reply_t *window_ask(const window_t *window, const command_t *command);

/* Fails with MPI_ERR_RANK. MPI_PROC_NULL passes. */
int window_check_rank(const window_t *window, int rank);

/* Fails with MPI_ERR_RMA_FLAVOR. */
int window_check_flavor(const window_t *window, window_flavor_t flavor);

/* Tells the race check of its mapping and its hints. */
void window_note(const window_t *window);

/* Stops the race check's watch on all that is still attached, and frees the tree. */
void window_drop_attached(window_t *window);

/* Takes note of the hints that it knows. The info object has been checked. */
void window_hints_apply(window_t *window, info_handle_t info);

#endif
