/* Sends and receives, in each mode and form. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/p2p/transfer.h"

static int describe_send(const void *buffer, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         uint32_t mode, transfer_t *send_p)
{
    TRY(transfer_address(COMMAND_SEND, dest, tag, comm, send_p));
    send_p->command.flags = mode;
    return transfer_set_items(send_p, buffer, count, datatype);
}

static int describe_receive(void *buffer, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                            transfer_t *receive_p)
{
    TRY(transfer_address(COMMAND_RECEIVE, source, tag, comm, receive_p));
    return transfer_set_items(receive_p, buffer, count, datatype);
}

static int publish_started(const transfer_t *transfer, MPI_Request *request)
{
    request_t *started;
    REQUIRE_POINTER(request);
    TRY(transfer_start(transfer, &started));
    *request = started->handle;
    return MPI_SUCCESS;
}

static int publish_persistent(const transfer_t *transfer, MPI_Request *request)
{
    REQUIRE_POINTER(request);
    *request = transfer_prepare(transfer)->handle;
    return MPI_SUCCESS;
}

#define SEND_PARAMETERS const void *buffer, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm

/* Defines the blocking, non-blocking and persistent send of one mode. A ready send is a standard one. */
#define SEND_MODE(blocking, nonblocking, mode) \
    int impl_##blocking(SEND_PARAMETERS) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return transfer_run(&send, MPI_STATUS_IGNORE); \
    } \
    int impl_##nonblocking(SEND_PARAMETERS, MPI_Request *request) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return publish_started(&send, request); \
    } \
    int impl_##blocking##_init(SEND_PARAMETERS, MPI_Request *request) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return publish_persistent(&send, request); \
    }

SEND_MODE(Send, Isend, 0)
SEND_MODE(Ssend, Issend, FLAG_SYNCHRONOUS)
SEND_MODE(Bsend, Ibsend, FLAG_BUFFERED)

int impl_Recv(void *buffer, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    REQUIRE_POINTER(status);
    return transfer_run(&receive, status);
}

int impl_Irecv(void *buffer, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    return publish_started(&receive, request);
}

int impl_Recv_init(void *buffer, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    return publish_persistent(&receive, request);
}

int impl_Isendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                   void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                   MPI_Request *request)
{
    transfer_t send, receive;
    request_t *sending, *receiving;
    TRY(describe_send(sendbuf, sendcount, sendtype, dest, sendtag, comm, 0, &send));
    TRY(describe_receive(recvbuf, recvcount, recvtype, source, recvtag, comm, &receive));
    REQUIRE_POINTER(request);
    /* The send goes first and takes a copy, so the two buffers may be the same. */
    TRY(transfer_start(&send, &sending));
    TRY(transfer_start(&receive, &receiving));
    receiving->partner = sending;
    *request = receiving->handle;
    return MPI_SUCCESS;
}

int impl_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                  MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                  MPI_Status *status)
{
    MPI_Request request;
    REQUIRE_POINTER(status);
    TRY(impl_Isendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm,
                       &request));
    return impl_Wait(&request, status);
}

int impl_Isendrecv_replace(void *buffer, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                           int recvtag, MPI_Comm comm, MPI_Request *request)
{
    return impl_Isendrecv(buffer, count, datatype, dest, sendtag, buffer, count, datatype, source, recvtag, comm,
                          request);
}

int impl_Sendrecv_replace(void *buffer, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                          int recvtag, MPI_Comm comm, MPI_Status *status)
{
    return impl_Sendrecv(buffer, count, datatype, dest, sendtag, buffer, count, datatype, source, recvtag, comm,
                         status);
}
