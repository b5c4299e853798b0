/* How many datatypes the all-to-alls that take an array of them read, so that a shim can convert that many. Each gives
 * 0 where the call will fail before it reads any. */
#ifndef RMASIM_RANK_MPI_COLL_TYPE_COUNTS_H
#define RMASIM_RANK_MPI_COLL_TYPE_COUNTS_H

#include "rank/mpi/core/api.h"

int peer_count(comm_handle_t handle);
int send_type_count(comm_handle_t handle, const void *sendbuf);

/* Of neighbours. */
int source_count(comm_handle_t handle);
int destination_count(comm_handle_t handle);

#endif
