/* libfold.so: glibc's heap, except that large allocations are folded. */
#include "rank/runtime/fold.h"
#include "rank/runtime/replacement.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* dlsym cannot give these, because it allocates. */
void *plain_malloc(size_t bytes) __asm__("__libc_malloc");
void *plain_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *plain_realloc(void *memory, size_t bytes) __asm__("__libc_realloc");
void *plain_memalign(size_t alignment, size_t bytes) __asm__("__libc_memalign");
void plain_free(void *memory) __asm__("__libc_free");

#define CALLER __builtin_return_address(0)

void *malloc(size_t bytes)
{
    void *memory = rmasim_folder.allocate(bytes, CALLER);
    return memory ? memory : plain_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : rmasim_folder.allocate(bytes, CALLER);
    return memory ? memory : plain_calloc(count, size);
}

void free(void *memory)
{
    if (!rmasim_folder.release(memory))
        plain_free(memory);
}

/* What grows is mostly a list or a string, which nonsense would break, so only folded memory is folded again. */
void *realloc(void *memory, size_t bytes)
{
    size_t old_bytes = rmasim_folder.size(memory);
    if (!old_bytes)
        return plain_realloc(memory, bytes);
    if (bytes <= old_bytes)
        return memory;
    void *moved = rmasim_folder.allocate(bytes, CALLER);
    if (!moved && (moved = plain_malloc(bytes)))
        memcpy(moved, memory, old_bytes);
    if (moved)
        rmasim_folder.release(memory);
    return moved;
}

static void *allocate_aligned(size_t alignment, size_t bytes, const void *caller)
{
    void *memory = alignment <= (size_t)sysconf(_SC_PAGESIZE) ? rmasim_folder.allocate(bytes, caller) : NULL;
    return memory ? memory : plain_memalign(alignment, bytes);
}

void *memalign(size_t alignment, size_t bytes)
{
    return allocate_aligned(alignment, bytes, CALLER);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate_aligned(alignment, bytes, CALLER);
}

int posix_memalign(void **memory_p, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *memory = allocate_aligned(alignment, bytes, CALLER);
    if (memory)
        *memory_p = memory;
    return memory ? 0 : ENOMEM;
}

size_t malloc_usable_size(void *memory)
{
    size_t bytes = rmasim_folder.size(memory);
    return bytes ? bytes : LIBC(malloc_usable_size)(memory);
}
