/* Results of one-sided operations that land in a packed copy, and are unpacked when a call completes them. */
#ifndef RMASIM_RANK_MPI_RMA_STAGED_H
#define RMASIM_RANK_MPI_RMA_STAGED_H

#include "rank/mpi/datatype/items.h"

typedef struct {
    int target;
    int64_t bytes;
    packed_t packed;
} staged_result_t;

/* All 0 is empty. Free `results` when done. */
typedef struct {
    staged_result_t *results;
    size_t count, capacity;
} staged_t;

void staged_add(staged_t *staged, staged_result_t result);

/* Unpacks those from that target, or from ANY_PEER, once the engine has completed them. */
void staged_deliver(staged_t *staged, int target);

#endif
