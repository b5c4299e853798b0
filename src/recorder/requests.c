/* Requests, and the calls that wait for them. */
#include "recorder/wrap.h"

#include <stdlib.h>

/* Libraries give one handle to all requests that are complete from the start, so a handle has a queue of them. */
typedef struct request {
    entry_t entry; /* it owns the list of a persistent one */
    const MPI_Request *variable;
    int remote_start;
    bool is_persistent, is_active;
    struct request *next, *last;
} request_t;

enum { DOES_NOTHING = COMMAND_COMPUTE };

static handles_t requests;
ids_t request_ids;

static void start(request_t *request)
{
    entry_t entry = request->entry;
    request->is_active = entry.command.kind != DOES_NOTHING;
    if (request->is_active)
        call_note(&entry);
}

void request_note(entry_t *entry, form_t form, int remote_start)
{
    if (!form.request) {
        if (entry)
            call_note(entry);
        return;
    }
    request_t *request = allocate(1, sizeof *request), *first = handles_get(&requests, HANDLE_KEY(*form.request));
    *request = (request_t){entry ? *entry : entry_of(DOES_NOTHING), form.request, remote_start,
                           .is_persistent = form.is_persistent};
    request->entry.command.request = ids_take(&request_ids);
    if (first)
        first->last = first->last->next = request;
    else
        handles_set(&requests, HANDLE_KEY(*form.request), request->last = request);

    if (!form.is_persistent || !entry) {
        start(request);
        return;
    }
    /* Ranks may start their persistent collectives in different orders, so each has a communicator to itself. */
    request->entry.command.object =
        comm_keep(entry->command.object, command_family(entry->command.kind) == FAMILY_COLLECTIVE);
    size_t list_bytes = entry->command.list_count * sizeof(int64_t);
    request->entry.list = list_bytes ? memcpy(allocate(list_bytes, 1), entry->list, list_bytes) : NULL;
}

/* The one that was put in this variable, if that is near the front, or else the oldest. */
static request_t *find(MPI_Request handle, const MPI_Request *variable)
{
    request_t *first = handles_get(&requests, HANDLE_KEY(handle)), *request = first;
    for (int tries = 64; request && tries; request = request->next, tries--)
        if (request->variable == variable)
            return request;
    return first;
}

static void forget(MPI_Request handle, request_t *request)
{
    request_t *first = handles_get(&requests, HANDLE_KEY(handle)), *before = first;
    if (request == first) {
        handles_set(&requests, HANDLE_KEY(handle), request->next);
        if (request->next)
            request->next->last = request->last;
    } else {
        while (before->next != request)
            before = before->next;
        before->next = request->next;
        first->last = request->next ? first->last : before;
    }
    ids_give(&request_ids, request->entry.command.request);
    if (request->is_persistent && request->entry.command.kind != (int)DOES_NOTHING) {
        comm_release(request->entry.command.object);
        free((void *)request->entry.list);
    }
    free(request);
}

/* What a wait needs from before the real call, which clears handles. Only one call is recorded at a time. */
static struct {
    const MPI_Request *variables;
    MPI_Request *handles;
    MPI_Status *statuses;
    int64_t *ids;
    int capacity;
} waiting;

/* Returns the statuses to use. */
static MPI_Status *prepare(int count, const MPI_Request *variables, MPI_Status *statuses)
{
    if (count > waiting.capacity) {
        free(waiting.handles);
        free(waiting.statuses);
        free(waiting.ids);
        waiting.capacity = count;
        waiting.handles = allocate(count, sizeof(MPI_Request));
        waiting.statuses = allocate(count, sizeof *waiting.statuses);
        waiting.ids = allocate(count, sizeof *waiting.ids);
    }
    waiting.variables = variables;
    for (int i = 0; variables && i < count; i++)
        waiting.handles[i] = variables[i];
    /* NOLINTNEXTLINE(misc-redundant-expression): the two differ in some libraries */
    return count > 0 && (statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE) ? waiting.statuses
                                                                                           : statuses;
}

static void note_source(const request_t *request, const MPI_Status *status)
{
    int is_cancelled;
    if (request->entry.command.kind != COMMAND_RECEIVE || request->entry.command.peer != ANY_PEER ||
        PMPI_Test_cancelled(status, &is_cancelled) != MPI_SUCCESS || is_cancelled)
        return;
    entry_t entry = entry_of(ENTRY_COMPLETION);
    entry.command.request = request->entry.command.request;
    entry.command.peer = request->remote_start + status->MPI_SOURCE;
    part_write(&entry);
}

/* For a call that has completed those with these indices, or the first `count` if there are no indices. */
static void note_wait(int count, const int *indices, const MPI_Status *statuses)
{
    entry_t entry = entry_of(COMMAND_WAIT);
    entry.list = waiting.ids;
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        request_t *request = index == MPI_UNDEFINED ? NULL : find(waiting.handles[index], &waiting.variables[index]);
        if (!request)
            continue;
        if (request->is_active) {
            waiting.ids[entry.command.list_count++] = request->entry.command.request;
            note_source(request, &statuses[i]);
        }
        request->is_active = false;
        if (!request->is_persistent)
            forget(waiting.handles[index], request);
    }
    if (entry.command.list_count)
        call_note(&entry);
}

#define WAIT(name, parameters, arguments, count, is_done, done_count, indices) \
    AROUND(name, , parameters, arguments) \
    { \
        statuses = prepare(count, variables, statuses); \
        int result = real arguments; \
        if (result != MPI_SUCCESS) \
            part_give_up("MPI_" #name " failed"); \
        else if (is_done) \
            note_wait(done_count, indices, statuses); \
        else \
            call_note_poll(); \
        return result; \
    }

/* clang-format off */
WAIT(Wait, (MPI_Request *variables, MPI_Status *statuses), (variables, statuses), 1, true, 1, NULL)
WAIT(Test, (MPI_Request *variables, int *flag, MPI_Status *statuses), (variables, flag, statuses), 1, *flag, 1, NULL)
WAIT(Waitall, (int count, MPI_Request variables[], MPI_Status statuses[]), (count, variables, statuses), count, true,
     count, NULL)
WAIT(Testall, (int count, MPI_Request variables[], int *flag, MPI_Status statuses[]),
     (count, variables, flag, statuses), count, *flag, count, NULL)
WAIT(Waitany, (int count, MPI_Request variables[], int *index, MPI_Status *statuses),
     (count, variables, index, statuses), count, true, 1, index)
WAIT(Testany, (int count, MPI_Request variables[], int *index, int *flag, MPI_Status *statuses),
     (count, variables, index, flag, statuses), count, *flag, 1, index)
WAIT(Waitsome, (int count, MPI_Request variables[], int *done, int indices[], MPI_Status statuses[]),
     (count, variables, done, indices, statuses), count, true, *done, indices)
WAIT(Testsome, (int count, MPI_Request variables[], int *done, int indices[], MPI_Status statuses[]),
     (count, variables, done, indices, statuses), count, *done, *done, indices)
/* clang-format on */

static void note_starts(int count, const MPI_Request *variables)
{
    for (int i = 0; i < count; i++) {
        request_t *request = find(variables[i], &variables[i]);
        if (request)
            start(request);
    }
}

static void note_cancel(const MPI_Request *variable)
{
    const request_t *request = find(*variable, variable);
    if (!request || !request->is_active)
        return;
    entry_t entry = entry_of(COMMAND_CANCEL);
    entry.command.request = request->entry.command.request;
    call_note(&entry);
}

/* clang-format off */
AFTER(Start, , (MPI_Request *variable), (variable), note_starts(1, variable))
AFTER(Startall, , (int count, MPI_Request variables[]), (count, variables), note_starts(count, variables))
AFTER(Cancel, , (MPI_Request *variable), (variable), note_cancel(variable))
AFTER(Request_get_status, , (MPI_Request handle, int *flag, MPI_Status *status), (handle, flag, status),
      call_note_poll())
/* clang-format on */

AROUND(Request_free, , (MPI_Request * variable), (variable))
{
    MPI_Request handle = *variable;
    int result = real(variable);
    request_t *request = find(handle, variable);
    if (result == MPI_SUCCESS && request)
        forget(handle, request);
    return result;
}
