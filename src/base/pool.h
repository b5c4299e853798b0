/* Objects of one size that come and go by the million. Freeing the pool frees those still in use. */
#ifndef RMASIM_BASE_POOL_H
#define RMASIM_BASE_POOL_H

#include "base/pages.h"

#include <glib.h>

/* AddressSanitizer sees the use of an object that was given back. In other builds its macros do nothing. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

typedef struct {
    size_t object_size;
    void *free_list;
    int64_t in_use;
    GPtrArray *slabs;
    GDestroyNotify abandon; /* NULL, or frees what an object holds that is still in use when the pool is cleared */
} pool_t;

#define POOL_OF(type) ((pool_t){.object_size = sizeof(type)})

void pool_grow(pool_t *pool);
void pool_clear(pool_t *pool);

/* The object is not zeroed. */
static inline void *pool_take(pool_t *pool)
{
    if (G_UNLIKELY(!pool->free_list))
        pool_grow(pool);
    void *object = pool->free_list;
    ASAN_UNPOISON_MEMORY_REGION(object, pool->object_size);
    pool->free_list = *(void **)object;
    pool->in_use++;
    __builtin_prefetch(pool->free_list, 1);
    return object;
}

static inline void pool_give(pool_t *pool, void *object)
{
    *(void **)object = pool->free_list;
    pool->free_list = object;
    pool->in_use--;
    ASAN_POISON_MEMORY_REGION((void **)object + 1, pool->object_size - sizeof(void *));
}

#endif
