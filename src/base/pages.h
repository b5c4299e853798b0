/* Memory that is read in no order, so that misses of the caches and of the TLB decide its speed. */
#ifndef RMASIM_BASE_PAGES_H
#define RMASIM_BASE_PAGES_H

#include <stdint.h>
#include <stdlib.h>

enum { CACHE_LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

/* It is for free(), is not zeroed, and begins on a cache line. Where the kernel allows, it has huge pages. */
void *pages_allocate(size_t bytes);
void *pages_allocate_zeroed(size_t bytes);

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
