/* What MPI_Buffer_attach gave. The engine keeps buffered messages itself, so the program's memory is never used. */
#ifndef RMASIM_RANK_MPI_P2P_SEND_BUFFER_H
#define RMASIM_RANK_MPI_P2P_SEND_BUFFER_H

#include "rank/mpi/p2p/request.h"

/* Fails with MPI_ERR_BUFFER unless a message of that size fits the empty buffer. */
int send_buffer_check(int64_t bytes);

/* Takes over a send, for which MPI_Buffer_detach will wait. */
void send_buffer_hold(request_t *send);

#endif
