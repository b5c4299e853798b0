#include "rank/mpi/p2p/send_buffer.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <inttypes.h>
#include <limits.h>

typedef struct send_buffer {
    bool attached;
    void *address;
    int64_t bytes;
    request_t **sends;
    int count, capacity;
} send_buffer_t;

int send_buffer_check(int64_t bytes)
{
    send_buffer_t *buffer = LIBRARY_PART(send_buffer);
    if (!buffer->attached)
        return fail(SIM_ERR_BUFFER, "no buffer is attached");
    if (bytes > buffer->bytes - abi_limits.bsend_overhead)
        return fail(SIM_ERR_BUFFER, "%" PRId64 " bytes and MPI_BSEND_OVERHEAD do not fit the attached buffer of %ld",
                    bytes, buffer->bytes);
    return SIM_SUCCESS;
}

static void make_room(send_buffer_t *buffer)
{
    int pending = 0;
    for (int i = 0; i < buffer->count; i++) {
        request_t *send = buffer->sends[i];
        if (request_is_complete(send))
            request_free(send);
        else
            buffer->sends[pending++] = send;
    }
    buffer->count = pending;
    buffer->capacity = 2 * pending + 16;
    buffer->sends = heap_resize(buffer->sends, buffer->capacity, sizeof(request_t *));
}

void send_buffer_hold(request_t *send)
{
    send_buffer_t *buffer = LIBRARY_PART(send_buffer);
    if (buffer->count == buffer->capacity)
        make_room(buffer);
    buffer->sends[buffer->count++] = send;
}

int impl_Buffer_attach(void *address, int64_t size)
{
    send_buffer_t *buffer = LIBRARY_PART(send_buffer);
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

int impl_Buffer_detach_c(void *buffer_addr, int64_t *size)
{
    send_buffer_t *buffer = LIBRARY_PART(send_buffer);
    REQUIRE_POINTER(buffer_addr);
    REQUIRE_POINTER(size);
    *(void **)buffer_addr = buffer->attached ? buffer->address : NULL;
    *size = buffer->attached ? buffer->bytes : 0;
    buffer->attached = false;
    for (int i = 0; i < buffer->count; i++)
        request_wait(buffer->sends[i], SIM_STATUS_IGNORE);
    buffer->count = 0;
    return SIM_SUCCESS;
}

int impl_Buffer_detach(void *buffer_addr, int *size)
{
    int64_t bytes;
    REQUIRE_POINTER(size);
    TRY(impl_Buffer_detach_c(buffer_addr, &bytes));
    *size = bytes > INT_MAX ? SIM_UNDEFINED : (int)bytes;
    return SIM_SUCCESS;
}
