/* Misses of the caches take their time one after the other, unless they are asked for ahead. */
#ifndef RMASIM_BASE_PREFETCH_H
#define RMASIM_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE_BYTES = 64 };

/* Begins to fetch an object into the cache. It need not exist. */
static inline void prefetch(const void *object, size_t bytes)
{
#pragma GCC unroll 8
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)object + offset));
    /* GCC would drop the calls of a function that only prefetches. */
    __asm__ volatile("");
}

#endif
