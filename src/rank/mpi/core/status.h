/* Setting the parts of a status. Each function leaves MPI_STATUS_IGNORE alone. */
#ifndef RMASIM_RANK_MPI_CORE_STATUS_H
#define RMASIM_RANK_MPI_CORE_STATUS_H

#include "rank/mpi/core/api.h"

static inline void status_set_count(status_t *status, int64_t bytes, bool cancelled)
{
    if (status == SIM_STATUS_IGNORE)
        return;
    status->bytes = bytes;
    status->cancelled = cancelled;
    status->written |= STATUS_COUNT;
}

/* Sets all but MPI_ERROR. */
static inline void status_fill(status_t *status, int source, int tag, int64_t bytes, bool cancelled)
{
    if (status == SIM_STATUS_IGNORE)
        return;
    status->source = source;
    status->tag = tag;
    status->written |= STATUS_ENVELOPE;
    status_set_count(status, bytes, cancelled);
}

static inline void status_set_error(status_t *status, int code)
{
    if (status == SIM_STATUS_IGNORE)
        return;
    status->error = code;
    status->written |= STATUS_ERROR;
}

#endif
