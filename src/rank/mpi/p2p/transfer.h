/* One send or receive. It is described once, and then run as a blocking call or behind a request. */
#ifndef RMASIM_RANK_MPI_P2P_TRANSFER_H
#define RMASIM_RANK_MPI_P2P_TRANSFER_H

#include "rank/mpi/comm/comm.h"
#include "rank/mpi/datatype/items.h"
#include "rank/mpi/p2p/request.h"

typedef struct {
    comm_t *comm;
    bool with_nobody; /* its rank is MPI_PROC_NULL, so the command is never sent */
    bool may_lend;    /* a send whose buffer stays as it is until that is complete */
    command_t command;
    items_t items;
} transfer_t;

typedef struct {
    request_t request;
    transfer_t transfer;
    packed_t landing;
} transfer_request_t;

extern const request_ops_t transfer_ops;

/* Sets all but the items. A receive or a probe may have wildcards. */
int transfer_address(command_kind_t kind, int rank, int tag, comm_handle_t handle, transfer_t *transfer_p);

int transfer_set_items(transfer_t *transfer, const void *buffer, int64_t count, type_handle_t datatype);

/* Returns when the buffer may be used again. A send ignores `status`. */
int transfer_run(transfer_t *transfer, status_t *status);

/* Both give a new request: one that has started, or a persistent one. That may be a larger structure, which begins
 * with a transfer_request_t. */
int transfer_start(const transfer_t *transfer, request_t **request_p);
request_t *transfer_prepare(const transfer_t *transfer, size_t size, const request_ops_t *ops);

/* The status of a receive or a probe, in the program's ranks. `completion` is NULL for MPI_PROC_NULL. */
void transfer_fill_status(const comm_t *comm, const completion_t *completion, status_t *status);

#endif
