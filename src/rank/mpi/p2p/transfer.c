#include "rank/mpi/p2p/transfer.h"

#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/noted.h"
#include "rank/mpi/p2p/send_buffer.h"

int transfer_address(command_kind_t kind, int rank, int tag, comm_handle_t handle, transfer_t *transfer_p)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    bool any_source = kind != COMMAND_SEND && rank == SIM_ANY_SOURCE;
    bool any_tag = kind != COMMAND_SEND && tag == SIM_ANY_TAG;
    if (!any_source && rank != SIM_PROC_NULL)
        TRY(comm_check_rank(comm, rank));
    if (!any_tag && (tag < 0 || tag > MAX_TAG))
        return fail(SIM_ERR_TAG, "tag %d is not between 0 and %d", abi_constant(tag), MAX_TAG);
    *transfer_p = (transfer_t){.comm = comm, .with_nobody = rank == SIM_PROC_NULL, .command = comm_command(comm, kind)};
    transfer_p->command.peer = any_source ? ANY_PEER : comm->remote_start + rank;
    transfer_p->command.tag = any_tag ? ANY_TAG : tag;
    return SIM_SUCCESS;
}

int transfer_set_items(transfer_t *transfer, const void *buffer, int64_t count, type_handle_t datatype)
{
    /* MPICH looks at the datatype only if there are items. */
    if (count == 0 && datatype == HANDLE_NULL)
        datatype = SIM_BYTE;
    if (transfer->with_nobody)
        return items_describe(count, datatype, &transfer->items);
    TRY(items_check(buffer, count, datatype, &transfer->items));
    transfer->command.bytes = transfer->items.bytes;
    transfer->command.blocks = transfer->items.blocks;
    return SIM_SUCCESS;
}

void transfer_fill_status(const comm_t *comm, const completion_t *completion, status_t *status)
{
    if (!completion)
        status_fill(status, SIM_PROC_NULL, SIM_ANY_TAG, 0, false);
    else if (completion->cancelled)
        status_fill(status, SIM_ANY_SOURCE, SIM_ANY_TAG, 0, true);
    else
        status_fill(status, completion->source - comm->remote_start, completion->tag, completion->bytes, false);
}

static void land(const transfer_t *receive, packed_t *landing, completion_t completion, status_t *status)
{
    if (completion.bytes > receive->items.bytes)
        completion.bytes = receive->items.bytes;
    packed_deliver(landing, completion.cancelled ? 0 : completion.bytes);
    transfer_fill_status(receive->comm, &completion, status);
}

static bool is_send(const transfer_t *transfer)
{
    return transfer->command.kind == COMMAND_SEND;
}

/* Whether a send completes whatever its receiver does. */
static bool is_eager(const command_t *send)
{
    return !(send->flags & FLAG_SYNCHRONOUS) && send->bytes <= library->world->eager_limit;
}

/* Partitions belong to their threads, one by one. */
static void note_buffer(const transfer_t *transfer)
{
    if (!transfer->command.channel || transfer->command.flags & FLAG_MATCHED)
        items_note(&transfer->items, is_send(transfer) ? BUFFER_READ : BUFFER_WRITTEN);
}

static void send_items(transfer_t *send)
{
    note_buffer(send);
    packed_t packed = packed_from(&send->items);
    bool lends = send->may_lend && !is_eager(&send->command) && packed_is_worth_lending(&packed, send->items.bytes);
    send->command.address = lends ? (uintptr_t)packed.data : 0;
    send->command.data_bytes = lends ? 0 : send->items.bytes;
    if (send->command.request != NO_REQUEST || is_eager(&send->command))
        runtime_post(&send->command, NULL, packed.data);
    else
        runtime_ask(&send->command, NULL, packed.data);
    if (lends)
        runtime_catch_up();
    packed_release(&packed);
}

static request_t *wrap(const transfer_t *transfer, size_t size, const request_ops_t *ops)
{
    transfer_request_t *own = (transfer_request_t *)request_new(size, ops, comm_handle(transfer->comm));
    own->transfer = *transfer;
    comm_retain(transfer->comm);
    return &own->request;
}

static void start_send(transfer_request_t *own)
{
    own->transfer.command.request = request_begin(&own->request);
    send_items(&own->transfer);
}

/* It is a standard send, for which only a flush or a detach of the buffer waits. */
static int send_buffered(transfer_t send)
{
    TRY(send_buffer_check(send.comm, send.items.bytes));
    send.command.flags = 0;
    send.may_lend = false;
    request_t *request = wrap(&send, sizeof(transfer_request_t), &transfer_ops);
    start_send((transfer_request_t *)request);
    send_buffer_hold(send.comm, request);
    return SIM_SUCCESS;
}

int transfer_run(transfer_t *transfer, status_t *status)
{
    if (transfer->with_nobody) {
        transfer_fill_status(NULL, NULL, status);
        return SIM_SUCCESS;
    }
    if (transfer->command.flags & FLAG_BUFFERED)
        return send_buffered(*transfer);
    if (is_send(transfer)) {
        send_items(transfer);
        return SIM_SUCCESS;
    }
    packed_t landing = packed_for(&transfer->items);
    transfer->command.address = (uintptr_t)landing.data;
    note_buffer(transfer);
    completion_t completion = runtime_ask(&transfer->command, NULL, NULL)->status;
    land(transfer, &landing, completion, status);
    return request_fault_error(completion.fault);
}

static int start(request_t *request)
{
    transfer_request_t *own = (transfer_request_t *)request;
    transfer_t *transfer = &own->transfer;
    if (transfer->with_nobody) {
        transfer_fill_status(NULL, NULL, &request->status);
        request_complete_here(request);
    } else if (transfer->command.flags & FLAG_BUFFERED) {
        TRY(send_buffered(*transfer));
        request_complete_here(request);
    } else if (is_send(transfer)) {
        start_send(own);
    } else {
        transfer->command.request = request_begin(request);
        own->landing = packed_for(&transfer->items);
        transfer->command.address = (uintptr_t)own->landing.data;
        note_buffer(transfer);
        runtime_post(&transfer->command, NULL, NULL);
    }
    return SIM_SUCCESS;
}

static void complete(request_t *request, const completion_t *completion)
{
    transfer_request_t *own = (transfer_request_t *)request;
    if (is_send(&own->transfer))
        send_buffer_note_completion(request);
    else
        land(&own->transfer, &own->landing, *completion, &request->status);
}

static int cancel(request_t *request)
{
    if (request->state == REQUEST_PENDING) {
        command_t command = runtime_command(COMMAND_CANCEL);
        command.request = handle_index(request->handle);
        runtime_post(&command, NULL, NULL);
    }
    return SIM_SUCCESS;
}

static int retire(request_t *request)
{
    if (request->persistent)
        comm_drop_starter(((transfer_request_t *)request)->transfer.comm);
    return SIM_SUCCESS;
}

static void destroy(request_t *request)
{
    transfer_t *transfer = &((transfer_request_t *)request)->transfer;
    if (request->persistent)
        datatype_release(transfer->items.type);
    comm_release(transfer->comm);
}

const request_ops_t transfer_ops = {
    .start = start, .complete = complete, .cancel = cancel, .retire = retire, .destroy = destroy};

int transfer_start(const transfer_t *transfer, request_t **request_p)
{
    request_t *request = wrap(transfer, sizeof(transfer_request_t), &transfer_ops);
    int error = start(request);
    if (error)
        request_free(request);
    else
        *request_p = request;
    return error;
}

request_t *transfer_prepare(const transfer_t *transfer, size_t size, const request_ops_t *ops)
{
    request_t *request = wrap(transfer, size, ops);
    request->persistent = true;
    comm_add_starter(transfer->comm);
    datatype_retain(transfer->items.type);
    return request;
}
