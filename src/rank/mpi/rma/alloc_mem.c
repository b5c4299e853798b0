/* MPI_Alloc_mem. Large blocks are memory that the engine maps too, and so reaches without a system call. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/notes.h"
#include "rank/runtime/runtime.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, CACHE_LINE = 64, MAX_SPARES = 8, MAX_SPARE_BYTES = 16 << 20 };

typedef struct {
    void *address;
    shared_span_t span; /* of no byte, for a block on the heap */
    int64_t bytes;      /* that the program has asked for */
} block_t;

typedef struct allocations {
    void *blocks; /* a tsearch tree of those in use */
    /* Freed blocks, oldest first. Libraries such as ARMCI-MPI allocate one for each operation, and to map it is slow.
     */
    block_t spares[MAX_SPARES];
    int spare_count;
} allocations_t;

static int compare_blocks(const void *first, const void *second)
{
    uintptr_t one = (uintptr_t)((const block_t *)first)->address, other = (uintptr_t)((const block_t *)second)->address;
    return (one > other) - (one < other);
}

static block_t take_spare(int index)
{
    allocations_t *all = LIBRARY_PART(allocations);
    block_t block = all->spares[index];
    memmove(&all->spares[index], &all->spares[index + 1], (--all->spare_count - index) * sizeof block);
    return block;
}

/* The address is NULL if there is no such memory. */
static block_t allocate_shared(int64_t bytes)
{
    allocations_t *all = LIBRARY_PART(allocations);
    for (int i = all->spare_count - 1; i >= 0; i--) {
        if (all->spares[i].span.bytes >= bytes && all->spares[i].span.bytes / 4 <= bytes)
            return take_spare(i);
    }
    command_t command = runtime_command(COMMAND_ALLOCATE);
    command.bytes = bytes;
    reply_t reply = *runtime_ask(&command, NULL, NULL);
    return reply.fault ? (block_t){0} : (block_t){runtime_map(reply.memory, true), .span = reply.memory};
}

static void unmap(block_t block)
{
    runtime_unmap(block.address, block.span, true);
}

static void release(block_t block)
{
    allocations_t *all = LIBRARY_PART(allocations);
    if (!block.span.bytes) {
        free(block.address);
    } else if (block.span.bytes > MAX_SPARE_BYTES) {
        unmap(block);
    } else {
        if (all->spare_count == MAX_SPARES)
            unmap(take_spare(0));
        all->spares[all->spare_count++] = block;
    }
}

static size_t alignment_of(info_handle_t info)
{
    const char *hint = info_value(info, "mpi_minimum_memory_alignment");
    size_t alignment = hint ? strtoul(hint, NULL, 10) : 0;
    return alignment > CACHE_LINE && !(alignment & (alignment - 1)) ? alignment : CACHE_LINE;
}

int impl_Alloc_mem(int64_t size, info_handle_t info, void *baseptr)
{
    allocations_t *all = LIBRARY_PART(allocations);
    if (size < 0)
        return fail(SIM_ERR_SIZE, "the size is negative: %ld", size);
    TRY(info_check(info));
    REQUIRE_POINTER(baseptr);
    size_t alignment = alignment_of(info);
    block_t block = size >= PAGE && alignment <= PAGE ? allocate_shared(size) : (block_t){0};
    if (!block.address && posix_memalign(&block.address, alignment, size ? size : 1) != 0)
        return fail(SIM_ERR_NO_MEM, "cannot allocate %ld bytes", size);
    block.bytes = size;
    block_t *record = heap_copy(&block, sizeof block);
    if (!tsearch(record, &all->blocks, compare_blocks)) {
        free(record);
        release(block);
        return fail(SIM_ERR_NO_MEM, "there is no memory to keep track of another block");
    }
    *(void **)baseptr = block.address;
    return SIM_SUCCESS;
}

int impl_Free_mem(void *base)
{
    allocations_t *all = LIBRARY_PART(allocations);
    if (!base)
        return SIM_SUCCESS;
    block_t **node = tfind(&(block_t){.address = base}, &all->blocks, compare_blocks);
    if (!node)
        return fail(SIM_ERR_BASE, "%p is not from MPI_Alloc_mem, or has been freed", base);
    block_t *record = *node;
    notes_free(base, record->bytes, NULL);
    tdelete(record, &all->blocks, compare_blocks);
    release(*record);
    free(record);
    return SIM_SUCCESS;
}
