/* For an ABI whose MPI_Status has the private fields cancelled, low_bytes and high_bytes. The count is in halves since
 * a status from Fortran is only aligned as an int. */
#ifndef RMASIM_RANK_ABI_PLAIN_STATUS_H
#define RMASIM_RANK_ABI_PLAIN_STATUS_H

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    return (int64_t)((uint64_t)status->high_bytes << 32 | status->low_bytes);
}

static inline bool abi_status_cancelled(const MPI_Status *status)
{
    return status->cancelled;
}

static inline void abi_status_set_count(MPI_Status *status, int64_t bytes, bool cancelled)
{
    status->low_bytes = (uint32_t)bytes;
    status->high_bytes = (uint32_t)(bytes >> 32);
    status->cancelled = cancelled;
}

#endif
