/* What MPI_Buffer_attach and its like gave. The engine keeps buffered messages itself, so the program's
 * memory is never used. */
#ifndef RMASIM_RANK_MPI_P2P_SEND_BUFFER_H
#define RMASIM_RANK_MPI_P2P_SEND_BUFFER_H

#include "rank/mpi/comm/comm.h"
#include "rank/mpi/p2p/request.h"

/* Fails with MPI_ERR_BUFFER unless a message of that size fits the empty buffer that serves the communicator. */
int send_buffer_check(const comm_t *comm, int64_t bytes);

/* Takes over a send, for which a flush or a detach of that buffer will wait. */
void send_buffer_hold(const comm_t *comm, request_t *send);

/* Detaches its buffer, if it has one. */
void send_buffer_end_session(session_handle_t session);

/* For any send that the engine is completing. */
void send_buffer_note_completion(const request_t *send);

#endif
