/* Partitioned communication. As in MPICH, all partitions go as one message once the last is ready. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/p2p/transfer.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 1 << 20 };

typedef struct {
    transfer_request_t own;
    int partitions, unready;
    bool is_ready[];
} partitioned_t;

/* How many requests of one kind a communicator has had for one envelope. */
struct channel_count {
    int kind, peer, tag;
    int64_t count;
};

/* Requests match in the order in which they were made, whenever they start. */
static int64_t next_channel(comm_t *comm, const command_t *command)
{
    struct channel_count *known = comm->channel_counts, *end = known + comm->channel_kinds;
    while (known < end && (known->kind != command->kind || known->peer != command->peer || known->tag != command->tag))
        known++;
    if (known == end) {
        comm->channel_counts = heap_resize(comm->channel_counts, ++comm->channel_kinds, sizeof *known);
        known = &comm->channel_counts[comm->channel_kinds - 1];
        *known = (struct channel_count){command->kind, command->peer, command->tag, 0};
    }
    return 1 + known->count++ % CHANNELS;
}

static bool is_send(const partitioned_t *request)
{
    return request->own.transfer.command.kind == COMMAND_SEND;
}

static int start(request_t *request)
{
    partitioned_t *own = (partitioned_t *)request;
    own->unready = is_send(own) ? own->partitions : 0;
    if (!own->unready)
        return transfer_ops.start(request);
    memset(own->is_ready, 0, own->partitions);
    request->state = REQUEST_PENDING;
    return SIM_SUCCESS;
}

static void complete(request_t *request, const completion_t *completion)
{
    transfer_ops.complete(request, completion);
}

static int retire(request_t *request)
{
    return transfer_ops.retire(request);
}

static void destroy(request_t *request)
{
    transfer_ops.destroy(request);
}

static const request_ops_t partitioned_ops = {
    .start = start, .complete = complete, .retire = retire, .destroy = destroy};

static int prepare(command_kind_t kind, const void *buffer, int partitions, int64_t count, type_handle_t datatype,
                   int rank, int tag, comm_handle_t comm, info_handle_t info, request_handle_t *request)
{
    transfer_t transfer;
    int64_t total;
    if (rank == SIM_ANY_SOURCE || tag == SIM_ANY_TAG)
        return fail(rank == SIM_ANY_SOURCE ? SIM_ERR_RANK : SIM_ERR_TAG, "a partitioned request takes no wildcard");
    TRY(transfer_address(kind, rank, tag, comm, &transfer));
    if (partitions < 0)
        return fail(SIM_ERR_ARG, "the number of partitions, %d, is negative", partitions);
    if (count < 0 || __builtin_mul_overflow(count, partitions, &total))
        return fail(SIM_ERR_COUNT, "%d partitions cannot have %ld items each", partitions, count);
    TRY(transfer_set_items(&transfer, buffer, total, datatype));
    TRY(info_check(info));
    REQUIRE_POINTER(request);
    transfer.may_lend = true;
    transfer.command.channel = next_channel(transfer.comm, &transfer.command);
    request_t *made = transfer_prepare(&transfer, sizeof(partitioned_t) + partitions, &partitioned_ops);
    ((partitioned_t *)made)->partitions = partitions;
    *request = made->handle;
    return SIM_SUCCESS;
}

int impl_Psend_init(const void *buffer, int partitions, int64_t count, type_handle_t datatype, int dest, int tag,
                    comm_handle_t comm, info_handle_t info, request_handle_t *request)
{
    return prepare(COMMAND_SEND, buffer, partitions, count, datatype, dest, tag, comm, info, request);
}

int impl_Precv_init(void *buffer, int partitions, int64_t count, type_handle_t datatype, int source, int tag,
                    comm_handle_t comm, info_handle_t info, request_handle_t *request)
{
    return prepare(COMMAND_RECEIVE, buffer, partitions, count, datatype, source, tag, comm, info, request);
}

static int get_partition(request_handle_t handle, bool sends, int partition, partitioned_t **request_p)
{
    request_t *request;
    TRY(request_get(handle, &request));
    partitioned_t *own = *request_p = (partitioned_t *)request;
    if (request->ops != &partitioned_ops || is_send(own) != sends)
        return fail(SIM_ERR_REQUEST, "the request is not from %s", sends ? "MPI_Psend_init" : "MPI_Precv_init");
    if (partition < 0 || partition >= own->partitions)
        return fail(SIM_ERR_ARG, "there is no partition %d among %d", partition, own->partitions);
    return SIM_SUCCESS;
}

int impl_Pready(int partition, request_handle_t handle)
{
    partitioned_t *request;
    TRY(get_partition(handle, true, partition, &request));
    if (request->own.request.state == REQUEST_INACTIVE)
        return fail(SIM_ERR_REQUEST, "the request has not been started");
    if (request->is_ready[partition])
        return fail(SIM_ERR_ARG, "partition %d is ready already", partition);
    request->is_ready[partition] = true;
    return --request->unready ? SIM_SUCCESS : transfer_ops.start(&request->own.request);
}

int impl_Pready_range(int low, int high, request_handle_t request)
{
    for (int64_t partition = low; partition <= high; partition++)
        TRY(impl_Pready((int)partition, request));
    return SIM_SUCCESS;
}

int impl_Pready_list(int length, const int partitions[], request_handle_t request)
{
    if (length > 0)
        REQUIRE_POINTER(partitions);
    for (int i = 0; i < length; i++)
        TRY(impl_Pready(partitions[i], request));
    return SIM_SUCCESS;
}

int impl_Parrived(request_handle_t handle, int partition, int *flag)
{
    partitioned_t *request;
    REQUIRE_POINTER(flag);
    *flag = true;
    if (handle == HANDLE_NULL)
        return SIM_SUCCESS;
    TRY(get_partition(handle, false, partition, &request));
    runtime_catch_up();
    if (request->own.request.state == REQUEST_PENDING)
        runtime_poll();
    *flag = request->own.request.state != REQUEST_PENDING;
    if (*flag)
        request_note(&request->own.request);
    return SIM_SUCCESS;
}
