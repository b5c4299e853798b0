#include "base/pool.h"

enum { SLAB_BYTES = 64 * 1024 };

void pool_grow(pool_t *pool)
{
    size_t stride = (pool->object_size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    size_t count = MAX(SLAB_BYTES / stride, 1);
    char *slab = g_malloc_n(count, stride);
    pool->slabs = g_slist_prepend(pool->slabs, slab);
    /* Backwards, so that objects are taken in address order. */
    while (count-- > 0)
        pool_give(pool, slab + count * stride);
}

void pool_clear(pool_t *pool)
{
    g_slist_free_full(g_steal_pointer(&pool->slabs), g_free);
    pool->free_list = NULL;
}
