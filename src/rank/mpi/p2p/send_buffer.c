#include "rank/mpi/p2p/send_buffer.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    request_t *request;
    int64_t serial;
} held_t;

/* Of MPI_Buffer_iflush. It waits for the sends with a lower serial. */
typedef struct flush {
    request_t request;
    int64_t serial;
    struct flush *next;
} flush_t;

/* The process's own comes first in the list, and then those of communicators and sessions. */
typedef struct send_buffer {
    struct send_buffer *next;
    comm_t *comm; /* with a reference */
    session_handle_t session;
    bool attached;
    void *address;
    int64_t bytes;
    held_t *sends; /* oldest first */
    int count, capacity;
    int64_t next_serial;
    flush_t *flushes; /* that are pending */
} send_buffer_t;

/* The communicator's own, or the process's for NULL. */
static send_buffer_t *find(const comm_t *comm)
{
    send_buffer_t *buffer = LIBRARY_PART(send_buffer);
    while (buffer && buffer->comm != comm)
        buffer = buffer->next;
    return buffer;
}

static bool is_automatic(const void *address)
{
    return address == abi_limits.automatic_buffer;
}

static int64_t room(const send_buffer_t *buffer)
{
    return !buffer->attached ? -1 : is_automatic(buffer->address) ? INT64_MAX : buffer->bytes;
}

/* A communicator does not know its session, so failing its own it takes the largest buffer of any, or of the process.
 */
static send_buffer_t *serving(const comm_t *comm)
{
    send_buffer_t *own = find(comm), *largest = find(NULL);
    if (own && own->attached)
        return own;
    for (send_buffer_t *buffer = largest; buffer; buffer = buffer->next)
        if (!buffer->comm && room(buffer) > room(largest))
            largest = buffer;
    return largest;
}

int send_buffer_check(const comm_t *comm, int64_t bytes)
{
    const send_buffer_t *buffer = serving(comm);
    if (!buffer->attached)
        return fail(SIM_ERR_BUFFER, "no buffer is attached");
    if (!is_automatic(buffer->address) && bytes > buffer->bytes - abi_limits.bsend_overhead)
        return fail(SIM_ERR_BUFFER, "%" PRId64 " bytes and MPI_BSEND_OVERHEAD do not fit the attached buffer of %ld",
                    bytes, buffer->bytes);
    return SIM_SUCCESS;
}

static void drop_complete(send_buffer_t *buffer)
{
    int pending = 0;
    for (int i = 0; i < buffer->count; i++) {
        if (request_is_complete(buffer->sends[i].request))
            request_free(buffer->sends[i].request);
        else
            buffer->sends[pending++] = buffer->sends[i];
    }
    buffer->count = pending;
}

void send_buffer_hold(const comm_t *comm, request_t *send)
{
    send_buffer_t *buffer = serving(comm);
    if (buffer->count == buffer->capacity) {
        drop_complete(buffer);
        buffer->capacity = 2 * buffer->count + 16;
        buffer->sends = heap_resize(buffer->sends, buffer->capacity, sizeof *buffer->sends);
    }
    buffer->sends[buffer->count++] = (held_t){send, buffer->next_serial++};
}

/* `completing` counts as complete. */
static void end_flushes(send_buffer_t *buffer, const request_t *completing)
{
    int64_t oldest = buffer->next_serial;
    for (int i = 0; i < buffer->count && oldest == buffer->next_serial; i++)
        if (buffer->sends[i].request != completing && !request_is_complete(buffer->sends[i].request))
            oldest = buffer->sends[i].serial;
    for (flush_t **link = &buffer->flushes; *link;) {
        flush_t *flush = *link;
        if (flush->serial > oldest) {
            link = &flush->next;
            continue;
        }
        *link = flush->next;
        request_complete_here(&flush->request);
    }
}

void send_buffer_note_completion(const request_t *send)
{
    for (send_buffer_t *buffer = library->send_buffer; buffer; buffer = buffer->next)
        if (buffer->flushes)
            end_flushes(buffer, send);
}

/* Those of freed communicators go once they are empty. */
static void drop_unused(void)
{
    for (send_buffer_t **link = &find(NULL)->next; *link;) {
        send_buffer_t *buffer = *link;
        drop_complete(buffer);
        if (!buffer->comm || !buffer->comm->object.freed || buffer->count > 0) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        comm_release(buffer->comm);
        free(buffer->sends);
        free(buffer);
    }
}

static send_buffer_t *add(send_buffer_t added)
{
    drop_unused();
    added.next = find(NULL)->next;
    return find(NULL)->next = heap_copy(&added, sizeof added);
}

static int get_of_comm(comm_handle_t handle, send_buffer_t **buffer_p)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    if (!(*buffer_p = find(comm)))
        *buffer_p = add((send_buffer_t){.comm = comm_retain(comm)});
    return SIM_SUCCESS;
}

static send_buffer_t *find_of_session(session_handle_t session)
{
    send_buffer_t *buffer = library->send_buffer;
    while (buffer && buffer->session != session)
        buffer = buffer->next;
    return buffer;
}

static int get_of_session(session_handle_t handle, send_buffer_t **buffer_p)
{
    object_t *session;
    TRY(object_get(HANDLE_SESSION, handle, &session));
    if (!(*buffer_p = find_of_session(handle)))
        *buffer_p = add((send_buffer_t){.session = handle});
    return SIM_SUCCESS;
}

static int attach(send_buffer_t *buffer, void *address, int64_t size)
{
    if (is_automatic(address))
        size = 0;
    if (size < 0)
        return fail(SIM_ERR_ARG, "the size, %ld, is negative", size);
    if (!address && size > 0)
        return fail(SIM_ERR_BUFFER, "the buffer is a null pointer");
    if (buffer->attached)
        return fail(SIM_ERR_BUFFER, "a buffer is already attached");
    buffer->attached = true;
    buffer->address = address;
    buffer->bytes = size;
    return SIM_SUCCESS;
}

/* A wait completes other sends too, so the list must be whole during each. */
static int flush_now(send_buffer_t *buffer)
{
    for (int i = 0; i < buffer->count; i++)
        request_await(buffer->sends[i].request);
    drop_complete(buffer);
    return SIM_SUCCESS;
}

static int flush_later(send_buffer_t *buffer, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    flush_t *flush = (flush_t *)request_new(sizeof *flush, NULL, comm_handle(buffer->comm));
    flush->request.state = REQUEST_PENDING;
    flush->serial = buffer->next_serial;
    flush->next = buffer->flushes;
    buffer->flushes = flush;
    *request = flush->request.handle;
    end_flushes(buffer, NULL);
    return SIM_SUCCESS;
}

static int detach(send_buffer_t *buffer, void *buffer_addr, int64_t *size)
{
    REQUIRE_POINTER(buffer_addr);
    REQUIRE_POINTER(size);
    *(void **)buffer_addr = buffer->attached ? buffer->address : NULL;
    *size = buffer->attached ? buffer->bytes : 0;
    buffer->attached = false;
    return flush_now(buffer);
}

static int detach_narrow(send_buffer_t *buffer, void *buffer_addr, int *size)
{
    int64_t bytes;
    REQUIRE_POINTER(size);
    TRY(detach(buffer, buffer_addr, &bytes));
    *size = bytes > INT_MAX ? SIM_UNDEFINED : (int)bytes;
    return SIM_SUCCESS;
}

int impl_Buffer_attach(void *address, int64_t size)
{
    return attach(find(NULL), address, size);
}

int impl_Buffer_detach(void *buffer_addr, int *size)
{
    return detach_narrow(find(NULL), buffer_addr, size);
}

int impl_Buffer_detach_c(void *buffer_addr, int64_t *size)
{
    return detach(find(NULL), buffer_addr, size);
}

int impl_Buffer_flush(void)
{
    return flush_now(find(NULL));
}

int impl_Buffer_iflush(request_handle_t *request)
{
    return flush_later(find(NULL), request);
}

/* The next session with that handle takes over its place. */
void send_buffer_end_session(session_handle_t session)
{
    send_buffer_t *buffer = find_of_session(session);
    if (buffer) {
        buffer->attached = false;
        flush_now(buffer);
    }
}

#define ON_BUFFER(name, get, parameters, action) \
    int impl_##name parameters \
    { \
        send_buffer_t *buffer; \
        TRY(get(owner, &buffer)); \
        return action; \
    }

/* clang-format off */
#define CALLS_OF_KIND(Kind, get) \
    ON_BUFFER(Kind##_attach_buffer, get, (handle_t owner, void *address, int size), attach(buffer, address, size)) \
    ON_BUFFER(Kind##_attach_buffer_c, get, (handle_t owner, void *address, int64_t size), attach(buffer, address, size)) \
    ON_BUFFER(Kind##_detach_buffer, get, (handle_t owner, void *address, int *size), detach_narrow(buffer, address, size)) \
    ON_BUFFER(Kind##_detach_buffer_c, get, (handle_t owner, void *address, int64_t *size), detach(buffer, address, size)) \
    ON_BUFFER(Kind##_flush_buffer, get, (handle_t owner), flush_now(buffer)) \
    ON_BUFFER(Kind##_iflush_buffer, get, (handle_t owner, request_handle_t *request), flush_later(buffer, request))
/* clang-format on */

CALLS_OF_KIND(Comm, get_of_comm)
CALLS_OF_KIND(Session, get_of_session)
