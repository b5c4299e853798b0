#include "rank/mpi/p2p/send_buffer.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <inttypes.h>
#include <limits.h>

static struct {
    bool attached;
    void *address;
    MPI_Count bytes;
    request_t **sends;
    int count, capacity;
} send_buffer;

int send_buffer_check(int64_t bytes)
{
    if (!send_buffer.attached)
        return fail(MPI_ERR_BUFFER, "no buffer is attached");
    if (bytes > send_buffer.bytes - MPI_BSEND_OVERHEAD)
        return fail(MPI_ERR_BUFFER, "%" PRId64 " bytes and MPI_BSEND_OVERHEAD do not fit the attached buffer of %ld",
                    bytes, send_buffer.bytes);
    return MPI_SUCCESS;
}

static void make_room(void)
{
    int pending = 0;
    for (int i = 0; i < send_buffer.count; i++) {
        request_t *send = send_buffer.sends[i];
        if (request_is_complete(send))
            request_free(send);
        else
            send_buffer.sends[pending++] = send;
    }
    send_buffer.count = pending;
    send_buffer.capacity = 2 * pending + 16;
    send_buffer.sends = heap_resize(send_buffer.sends, send_buffer.capacity, sizeof(request_t *));
}

void send_buffer_hold(request_t *send)
{
    if (send_buffer.count == send_buffer.capacity)
        make_room();
    send_buffer.sends[send_buffer.count++] = send;
}

int impl_Buffer_attach(void *buffer, MPI_Count size)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "the size, %ld, is negative", size);
    if (!buffer && size > 0)
        return fail(MPI_ERR_BUFFER, "the buffer is a null pointer");
    if (send_buffer.attached)
        return fail(MPI_ERR_BUFFER, "a buffer is already attached");
    send_buffer.attached = true;
    send_buffer.address = buffer;
    send_buffer.bytes = size;
    return MPI_SUCCESS;
}

int impl_Buffer_detach_c(void *buffer_addr, MPI_Count *size)
{
    REQUIRE_POINTER(buffer_addr);
    REQUIRE_POINTER(size);
    *(void **)buffer_addr = send_buffer.attached ? send_buffer.address : NULL;
    *size = send_buffer.attached ? send_buffer.bytes : 0;
    send_buffer.attached = false;
    for (int i = 0; i < send_buffer.count; i++)
        request_wait(send_buffer.sends[i], MPI_STATUS_IGNORE);
    send_buffer.count = 0;
    return MPI_SUCCESS;
}

int impl_Buffer_detach(void *buffer_addr, int *size)
{
    MPI_Count bytes;
    REQUIRE_POINTER(size);
    TRY(impl_Buffer_detach_c(buffer_addr, &bytes));
    *size = bytes > INT_MAX ? MPI_UNDEFINED : (int)bytes;
    return MPI_SUCCESS;
}
