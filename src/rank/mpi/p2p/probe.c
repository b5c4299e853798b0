/* Probes, and the receives of messages that a matched probe has set aside. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/p2p/transfer.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

typedef struct {
    comm_t *comm;
    int64_t number;
} message_t;

/* Probes that have found nothing in this row of polls, with no message since, and so would find nothing again. */
enum { MAX_FAILURES = 16 };
typedef struct failed_probes {
    uint64_t epoch;
    int count;
    struct {
        int object, peer, tag;
    } probes[MAX_FAILURES];
} failed_probes_t;

static bool failed_before(const command_t *probe)
{
    failed_probes_t *failures = LIBRARY_PART(failed_probes);
    if (failures->epoch != runtime_probe_epoch())
        failures->count = 0;
    for (int i = 0; i < failures->count; i++)
        if (failures->probes[i].object == probe->object && failures->probes[i].peer == probe->peer &&
            failures->probes[i].tag == probe->tag)
            return true;
    return false;
}

static void note_failure(const command_t *probe)
{
    failed_probes_t *failures = LIBRARY_PART(failed_probes);
    failures->epoch = runtime_probe_epoch();
    if (failures->count == MAX_FAILURES)
        return;
    failures->probes[failures->count].object = probe->object;
    failures->probes[failures->count].peer = probe->peer;
    failures->probes[failures->count++].tag = probe->tag;
}

/* Returns NULL if an immediate probe finds nothing. */
static const reply_t *ask(const command_t *probe)
{
    if (probe->flags & FLAG_IMMEDIATE) {
        runtime_poll();
        if (!runtime_has_unmatched() || failed_before(probe))
            return NULL;
    }
    const reply_t *reply = runtime_ask(probe, NULL, NULL);
    if (reply->status.source != ANY_PEER)
        return reply;
    note_failure(probe);
    return NULL;
}

/* `message` is NULL unless the flags have FLAG_MATCHED. */
static int probe(int source, int tag, comm_handle_t comm, uint32_t flags, int *flag, message_handle_t *message,
                 status_t *status)
{
    transfer_t transfer;
    TRY(transfer_address(COMMAND_PROBE, source, tag, comm, &transfer));
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(status);
    if (flags & FLAG_MATCHED)
        REQUIRE_POINTER(message);
    transfer.command.flags = flags;
    const reply_t *reply = transfer.with_nobody ? NULL : ask(&transfer.command);
    *flag = reply || transfer.with_nobody;
    if (*flag)
        transfer_fill_status(transfer.comm, reply ? &reply->status : NULL, status);
    if (message && reply) {
        message_t found = {comm_retain(transfer.comm), reply->message};
        *message = handle_new(HANDLE_MESSAGE, heap_copy(&found, sizeof found));
    } else if (message) {
        *message = *flag ? SIM_MESSAGE_NO_PROC : HANDLE_NULL;
    }
    return SIM_SUCCESS;
}

int impl_Probe(int source, int tag, comm_handle_t comm, status_t *status)
{
    int flag;
    return probe(source, tag, comm, 0, &flag, NULL, status);
}

int impl_Iprobe(int source, int tag, comm_handle_t comm, int *flag, status_t *status)
{
    return probe(source, tag, comm, FLAG_IMMEDIATE, flag, NULL, status);
}

int impl_Mprobe(int source, int tag, comm_handle_t comm, message_handle_t *message, status_t *status)
{
    int flag;
    return probe(source, tag, comm, FLAG_MATCHED, &flag, message, status);
}

int impl_Improbe(int source, int tag, comm_handle_t comm, int *flag, message_handle_t *message, status_t *status)
{
    return probe(source, tag, comm, FLAG_MATCHED | FLAG_IMMEDIATE, flag, message, status);
}

static int describe_matched(message_handle_t handle, transfer_t *receive_p)
{
    if (handle == SIM_MESSAGE_NO_PROC)
        return transfer_address(COMMAND_RECEIVE, SIM_PROC_NULL, SIM_ANY_TAG, SIM_COMM_SELF, receive_p);
    const message_t *message = handle_find(HANDLE_MESSAGE, handle);
    if (!message)
        return fail(SIM_ERR_REQUEST, "%#x is not a message, or was received", abi_handle(HANDLE_MESSAGE, handle));
    *receive_p = (transfer_t){.comm = message->comm, .command = comm_command(message->comm, COMMAND_RECEIVE)};
    receive_p->command.flags = FLAG_MATCHED;
    receive_p->command.message = message->number;
    return SIM_SUCCESS;
}

int impl_Imrecv(void *buffer, int64_t count, type_handle_t datatype, message_handle_t *handle,
                request_handle_t *request)
{
    transfer_t receive;
    request_t *started;
    REQUIRE_POINTER(handle);
    REQUIRE_POINTER(request);
    TRY(describe_matched(*handle, &receive));
    int error = transfer_set_items(&receive, buffer, count, datatype);
    if (error) {
        errhandler_blame(&receive.comm->object);
        return error;
    }
    TRY(transfer_start(&receive, &started));
    if (!receive.with_nobody) {
        free(handle_find(HANDLE_MESSAGE, *handle));
        handle_free(*handle);
        comm_release(receive.comm);
    }
    *handle = HANDLE_NULL;
    *request = started->handle;
    return SIM_SUCCESS;
}

int impl_Mrecv(void *buffer, int64_t count, type_handle_t datatype, message_handle_t *message, status_t *status)
{
    request_handle_t request;
    REQUIRE_POINTER(status);
    TRY(impl_Imrecv(buffer, count, datatype, message, &request));
    return impl_Wait(&request, status);
}
