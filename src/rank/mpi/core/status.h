/* The private fields of MPI_Status, as MPICH lays them out. */
#ifndef RMASIM_RANK_MPI_CORE_STATUS_H
#define RMASIM_RANK_MPI_CORE_STATUS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

static inline int64_t status_bytes(const MPI_Status *status)
{
    return (int64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 | (uint32_t)status->count_lo;
}

static inline bool status_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

static inline void status_set(MPI_Status *status, int64_t bytes, bool cancelled)
{
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)((uint32_t)(bytes >> 32) << 1 | cancelled);
}

#endif
