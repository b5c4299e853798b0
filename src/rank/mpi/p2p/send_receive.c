/* Sends and receives, in each mode and form. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/p2p/transfer.h"

static int describe_send(const void *buffer, int64_t count, type_handle_t datatype, int dest, int tag,
                         comm_handle_t comm, uint32_t mode, transfer_t *send_p)
{
    TRY(transfer_address(COMMAND_SEND, dest, tag, comm, send_p));
    send_p->command.flags = mode;
    send_p->may_lend = true;
    return transfer_set_items(send_p, buffer, count, datatype);
}

static int describe_receive(void *buffer, int64_t count, type_handle_t datatype, int source, int tag,
                            comm_handle_t comm, transfer_t *receive_p)
{
    TRY(transfer_address(COMMAND_RECEIVE, source, tag, comm, receive_p));
    return transfer_set_items(receive_p, buffer, count, datatype);
}

static int publish_started(const transfer_t *transfer, request_handle_t *request)
{
    request_t *started;
    REQUIRE_POINTER(request);
    TRY(transfer_start(transfer, &started));
    *request = started->handle;
    return SIM_SUCCESS;
}

static int publish_persistent(const transfer_t *transfer, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    *request = transfer_prepare(transfer, sizeof(transfer_request_t), &transfer_ops)->handle;
    return SIM_SUCCESS;
}

#define SEND_PARAMETERS const void *buffer, int64_t count, type_handle_t datatype, int dest, int tag, comm_handle_t comm

/* Defines the blocking, non-blocking and persistent send of one mode. A ready send is a standard one. */
#define SEND_MODE(blocking, nonblocking, mode) \
    int impl_##blocking(SEND_PARAMETERS) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return transfer_run(&send, SIM_STATUS_IGNORE); \
    } \
    int impl_##nonblocking(SEND_PARAMETERS, request_handle_t *request) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return publish_started(&send, request); \
    } \
    int impl_##blocking##_init(SEND_PARAMETERS, request_handle_t *request) \
    { \
        transfer_t send; \
        TRY(describe_send(buffer, count, datatype, dest, tag, comm, mode, &send)); \
        return publish_persistent(&send, request); \
    }

SEND_MODE(Send, Isend, 0)
SEND_MODE(Ssend, Issend, FLAG_SYNCHRONOUS)
SEND_MODE(Bsend, Ibsend, FLAG_BUFFERED)

int impl_Recv(void *buffer, int64_t count, type_handle_t datatype, int source, int tag, comm_handle_t comm,
              status_t *status)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    REQUIRE_POINTER(status);
    return transfer_run(&receive, status);
}

int impl_Irecv(void *buffer, int64_t count, type_handle_t datatype, int source, int tag, comm_handle_t comm,
               request_handle_t *request)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    return publish_started(&receive, request);
}

int impl_Recv_init(void *buffer, int64_t count, type_handle_t datatype, int source, int tag, comm_handle_t comm,
                   request_handle_t *request)
{
    transfer_t receive;
    TRY(describe_receive(buffer, count, datatype, source, tag, comm, &receive));
    return publish_persistent(&receive, request);
}

int impl_Isendrecv(const void *sendbuf, int64_t sendcount, type_handle_t sendtype, int dest, int sendtag, void *recvbuf,
                   int64_t recvcount, type_handle_t recvtype, int source, int recvtag, comm_handle_t comm,
                   request_handle_t *request)
{
    transfer_t send, receive;
    request_t *sending, *receiving;
    TRY(describe_send(sendbuf, sendcount, sendtype, dest, sendtag, comm, 0, &send));
    TRY(describe_receive(recvbuf, recvcount, recvtype, source, recvtag, comm, &receive));
    REQUIRE_POINTER(request);
    /* The send goes first, and takes a copy of a buffer that is to be replaced. */
    send.may_lend = sendbuf != recvbuf;
    TRY(transfer_start(&send, &sending));
    TRY(transfer_start(&receive, &receiving));
    receiving->partner = sending;
    *request = receiving->handle;
    return SIM_SUCCESS;
}

int impl_Sendrecv(const void *sendbuf, int64_t sendcount, type_handle_t sendtype, int dest, int sendtag, void *recvbuf,
                  int64_t recvcount, type_handle_t recvtype, int source, int recvtag, comm_handle_t comm,
                  status_t *status)
{
    request_handle_t request;
    REQUIRE_POINTER(status);
    TRY(impl_Isendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm,
                       &request));
    return impl_Wait(&request, status);
}

int impl_Isendrecv_replace(void *buffer, int64_t count, type_handle_t datatype, int dest, int sendtag, int source,
                           int recvtag, comm_handle_t comm, request_handle_t *request)
{
    return impl_Isendrecv(buffer, count, datatype, dest, sendtag, buffer, count, datatype, source, recvtag, comm,
                          request);
}

int impl_Sendrecv_replace(void *buffer, int64_t count, type_handle_t datatype, int dest, int sendtag, int source,
                          int recvtag, comm_handle_t comm, status_t *status)
{
    return impl_Sendrecv(buffer, count, datatype, dest, sendtag, buffer, count, datatype, source, recvtag, comm,
                         status);
}
