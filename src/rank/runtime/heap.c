#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        heap_exhausted();
    return memory;
}

void *heap_alloc(size_t bytes)
{
    return checked(malloc(bytes ? bytes : 1));
}

void *heap_zeroed(size_t count, size_t size)
{
    return count && size ? checked(calloc(count, size)) : heap_alloc(0);
}

void *heap_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

void *heap_copy(const void *memory, size_t bytes)
{
    void *copy = heap_alloc(bytes);
    return bytes ? memcpy(copy, memory, bytes) : copy;
}

char *heap_string(const char *text)
{
    return heap_copy(text, strlen(text) + 1);
}
