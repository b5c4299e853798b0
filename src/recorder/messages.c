/* Sends, receives and probes. */
#include "recorder/wrap.h"

static entry_t address(command_kind_t kind, int rank, int tag, MPI_Comm handle, const MPI_Status *status)
{
    const comm_t *comm = comm_of(handle);
    entry_t entry = entry_of(kind);
    entry.command.object = comm->id;
    entry.command.tag = tag == MPI_ANY_TAG ? ANY_TAG : tag;
    entry.command.peer = rank == MPI_ANY_SOURCE ? ANY_PEER : comm->remote_start + rank;
    if (rank == MPI_ANY_SOURCE && status) {
        entry.command.peer = comm->remote_start + status->MPI_SOURCE;
        entry.command.flags = FLAG_WILDCARD;
    }
    return entry;
}

static entry_t with_items(entry_t entry, MPI_Count count, MPI_Datatype type)
{
    items_t items = items_of(count, type);
    entry.command.bytes = items.bytes;
    entry.command.blocks = items.blocks;
    return entry;
}

typedef struct {
    MPI_Count count;
    MPI_Datatype type;
    int rank, tag;
} message_t;

static void note_send(message_t message, MPI_Comm comm, uint32_t mode, form_t form)
{
    entry_t entry =
        with_items(address(COMMAND_SEND, message.rank, message.tag, comm, NULL), message.count, message.type);
    entry.command.flags = mode;
    request_note(message.rank == MPI_PROC_NULL ? NULL : &entry, form, 0);
}

static void note_receive(message_t message, MPI_Comm comm, const MPI_Status *status, form_t form)
{
    entry_t entry =
        with_items(address(COMMAND_RECEIVE, message.rank, message.tag, comm, status), message.count, message.type);
    request_note(message.rank == MPI_PROC_NULL ? NULL : &entry, form, comm_of(comm)->remote_start);
}

static void note_sendrecv(message_t out, message_t in, MPI_Comm comm, const MPI_Status *status)
{
    int64_t ids[2];
    entry_t wait = entry_of(COMMAND_WAIT);
    wait.list = ids;
    for (int side = 0; side < 2; side++) {
        message_t message = side ? in : out;
        entry_t entry =
            with_items(address(side ? COMMAND_RECEIVE : COMMAND_SEND, message.rank, message.tag, comm, status),
                       message.count, message.type);
        if (message.rank == MPI_PROC_NULL)
            continue;
        ids[wait.command.list_count++] = entry.command.request = ids_take(&request_ids);
        call_note(&entry);
    }
    call_note(&wait);
    for (int64_t i = wait.command.list_count; i-- > 0;)
        ids_give(&request_ids, (int32_t)ids[i]);
}

/* The engine gives a matched message the lowest number that is free. */
static handles_t messages, taken_numbers;

static void note_probe(bool found, int rank, int tag, MPI_Comm comm, const MPI_Message *message,
                       const MPI_Status *status)
{
    if (!found)
        call_note_poll();
    if (!found || rank == MPI_PROC_NULL)
        return;
    entry_t entry = address(COMMAND_PROBE, rank, tag, comm, status);
    entry.command.flags |= message ? FLAG_MATCHED : 0;
    call_note(&entry);
    if (!message)
        return;
    uintptr_t number = 0;
    while (handles_get(&taken_numbers, number))
        number++;
    handles_set(&taken_numbers, number, &taken_numbers);
    handles_set(&messages, HANDLE_KEY(*message), (void *)(number + 1));
}

static int note_matched(int result, MPI_Message message, MPI_Count count, MPI_Datatype type, form_t form)
{
    if (result != MPI_SUCCESS)
        return result;
    entry_t entry = with_items(entry_of(COMMAND_RECEIVE), count, type);
    entry.command.flags = FLAG_MATCHED;
    entry.command.message = (intptr_t)handles_get(&messages, HANDLE_KEY(message)) - 1;
    handles_set(&messages, HANDLE_KEY(message), NULL);
    handles_set(&taken_numbers, entry.command.message, NULL);
    request_note(entry.command.message < 0 ? NULL : &entry, form, 0);
    return result;
}

/* As AFTER, for a function whose last parameter is a status, which the statement needs. */
#define WITH_STATUS(name, suffix, parameters, arguments, statement) \
    AROUND(name, suffix, (SPREAD parameters, MPI_Status * status), (SPREAD arguments, status)) \
    { \
        MPI_Status own; \
        status = status == MPI_STATUS_IGNORE ? &own : status; \
        int result = real(SPREAD arguments, status); \
        if (result == MPI_SUCCESS) \
            statement; \
        return result; \
    }

/* clang-format off */
#define MESSAGE(count_t) void *buffer, count_t count, MPI_Datatype type, int rank, int tag
#define MESSAGE_ARGUMENTS buffer, count, type, rank, tag
#define THE_MESSAGE ((message_t){count, type, rank, tag})

#define SENDS(name, started, suffix, count_t, mode) \
    AFTER(name, suffix, (const MESSAGE(count_t), MPI_Comm comm), (MESSAGE_ARGUMENTS, comm), \
          note_send(THE_MESSAGE, comm, mode, BLOCKING)) \
    AFTER(started, suffix, (const MESSAGE(count_t), MPI_Comm comm, MPI_Request *request), \
          (MESSAGE_ARGUMENTS, comm, request), note_send(THE_MESSAGE, comm, mode, STARTED(request))) \
    AFTER(name##_init, suffix, (const MESSAGE(count_t), MPI_Comm comm, MPI_Request *request), \
          (MESSAGE_ARGUMENTS, comm, request), note_send(THE_MESSAGE, comm, mode, PERSISTENT(request)))

#define MESSAGES(suffix, count_t, displacement_t) \
    SENDS(Send, Isend, suffix, count_t, 0) \
    SENDS(Rsend, Irsend, suffix, count_t, 0) \
    SENDS(Ssend, Issend, suffix, count_t, FLAG_SYNCHRONOUS) \
    SENDS(Bsend, Ibsend, suffix, count_t, FLAG_BUFFERED) \
    WITH_STATUS(Recv, suffix, (MESSAGE(count_t), MPI_Comm comm), (MESSAGE_ARGUMENTS, comm), \
                note_receive(THE_MESSAGE, comm, status, BLOCKING)) \
    AFTER(Irecv, suffix, (MESSAGE(count_t), MPI_Comm comm, MPI_Request *request), (MESSAGE_ARGUMENTS, comm, request), \
          note_receive(THE_MESSAGE, comm, NULL, STARTED(request))) \
    AFTER(Recv_init, suffix, (MESSAGE(count_t), MPI_Comm comm, MPI_Request *request), \
          (MESSAGE_ARGUMENTS, comm, request), note_receive(THE_MESSAGE, comm, NULL, PERSISTENT(request))) \
    WITH_STATUS(Sendrecv, suffix, \
                (const MESSAGE(count_t), void *in, count_t in_count, MPI_Datatype in_type, int source, int in_tag, \
                 MPI_Comm comm), \
                (MESSAGE_ARGUMENTS, in, in_count, in_type, source, in_tag, comm), \
                note_sendrecv(THE_MESSAGE, (message_t){in_count, in_type, source, in_tag}, comm, status)) \
    WITH_STATUS(Sendrecv_replace, suffix, (MESSAGE(count_t), int source, int in_tag, MPI_Comm comm), \
                (MESSAGE_ARGUMENTS, source, in_tag, comm), \
                note_sendrecv(THE_MESSAGE, (message_t){count, type, source, in_tag}, comm, status)) \
    AROUND(Mrecv, suffix, (void *buffer, count_t count, MPI_Datatype type, MPI_Message *message, MPI_Status *status), \
           (buffer, count, type, message, status)) \
    { \
        MPI_Message handle = *message; \
        return note_matched(real(buffer, count, type, message, status), handle, count, type, BLOCKING); \
    } \
    AROUND(Imrecv, suffix, \
           (void *buffer, count_t count, MPI_Datatype type, MPI_Message *message, MPI_Request *request), \
           (buffer, count, type, message, request)) \
    { \
        MPI_Message handle = *message; \
        return note_matched(real(buffer, count, type, message, request), handle, count, type, STARTED(request)); \
    }

WITH_LARGE_COUNTS(MESSAGES)

WITH_STATUS(Probe, , (int rank, int tag, MPI_Comm comm), (rank, tag, comm),
            note_probe(true, rank, tag, comm, NULL, status))
WITH_STATUS(Iprobe, , (int rank, int tag, MPI_Comm comm, int *flag), (rank, tag, comm, flag),
            note_probe(*flag, rank, tag, comm, NULL, status))
WITH_STATUS(Mprobe, , (int rank, int tag, MPI_Comm comm, MPI_Message *message), (rank, tag, comm, message),
            note_probe(true, rank, tag, comm, message, status))
WITH_STATUS(Improbe, , (int rank, int tag, MPI_Comm comm, int *flag, MPI_Message *message),
            (rank, tag, comm, flag, message), note_probe(*flag, rank, tag, comm, message, status))
/* clang-format on */
