/* Results of one-sided operations that land in a packed copy, and are unpacked when a call completes them. */
#ifndef RMASIM_RANK_MPI_RMA_STAGED_H
#define RMASIM_RANK_MPI_RMA_STAGED_H

#include "rank/mpi/datatype/items.h"

typedef struct {
    int target;
    int64_t bytes;
    packed_t packed;
    uint64_t number; /* staged_add counts them */
} staged_result_t;

/* All 0 is empty. Free `results` when done. */
typedef struct {
    staged_result_t *results;
    size_t count, capacity;
    uint64_t added;
} staged_t;

void staged_add(staged_t *staged, staged_result_t result);

/* Unpacks those from that target, or from ANY_PEER, once the engine has completed them. Other threads may have added
 * more than the first `added` meanwhile. */
void staged_deliver(staged_t *staged, int target, uint64_t added);

#endif
