/* The one-sided operations that a rank has started on a window, and no call has completed yet. */
#ifndef RMASIM_RANK_MPI_RMA_PENDING_H
#define RMASIM_RANK_MPI_RMA_PENDING_H

#include "rank/mpi/datatype/items.h"
#include "rank/mpi/rma/rank_set.h"

/* What operations at a target may still owe. */
enum {
    OWES_BUFFERS = 1 << 0,    /* local completion */
    OWES_RESULT = 1 << 1,     /* the same, with data to read */
    OWES_WRITE = 1 << 2,      /* remote completion */
    OWES_NEAR_WRITE = 1 << 3, /* the same, on the rank's own host */
    OWES_KINDS = 4
};

typedef struct {
    int target;
    int64_t bytes;
    packed_t packed;
} staged_result_t;

/* All 0 is empty. */
typedef struct {
    rank_set_t owing[OWES_KINDS];
    staged_result_t *staged;
    size_t staged_count, staged_capacity;
} pending_t;

void pending_add(pending_t *pending, int target, unsigned owed);

bool pending_is_empty(const pending_t *pending);

/* Keeps a result that needs unpacking, until pending_deliver. */
void pending_stage(pending_t *pending, staged_result_t result);

/* For a call that completes operations at that target, or at ANY_PEER: forgets and returns what they owed. */
unsigned pending_settle(pending_t *pending, int target, bool only_locally);

/* Unpacks the results, once the engine has completed them. */
void pending_deliver(pending_t *pending, int target);

void pending_destroy(pending_t *pending);

#endif
