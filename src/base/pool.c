#include "base/pool.h"

/* Slabs double up to a huge page, so that a small job stays small. */
enum { FIRST_SLAB_BYTES = 64 << 10, DOUBLINGS = 5 };
G_STATIC_ASSERT(FIRST_SLAB_BYTES << DOUBLINGS == HUGE_PAGE_BYTES);

static size_t stride_of(const pool_t *pool)
{
    /* Objects a multiple of eight lines apart would crowd their first lines into a few of the cache's sets. */
    size_t lines = (pool->object_size + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
    return (lines + (lines % 8 == 0)) * CACHE_LINE_BYTES;
}

static size_t bytes_of_slab(const pool_t *pool, guint slab)
{
    return MAX((size_t)FIRST_SLAB_BYTES << MIN(slab, DOUBLINGS), stride_of(pool));
}

void pool_grow(pool_t *pool)
{
    if (!pool->slabs)
        pool->slabs = g_ptr_array_new_with_free_func(free);
    size_t stride = stride_of(pool), bytes = bytes_of_slab(pool, pool->slabs->len);
    char *slab = pages_allocate(bytes);
    g_ptr_array_add(pool->slabs, slab);
    /* Backwards, so that objects are taken in address order. */
    for (size_t count = bytes / stride; count-- > 0;)
        pool_give(pool, slab + count * stride);
    pool->in_use += (int64_t)(bytes / stride);
}

/* Free objects are first marked with the pool's address, which none in use begins with. */
static void abandon_objects(pool_t *pool)
{
    while (pool->free_list)
        *(void **)pool_take(pool) = pool;
    size_t stride = stride_of(pool);
    for (guint slab = 0; slab < pool->slabs->len; slab++) {
        for (size_t i = 0; i < bytes_of_slab(pool, slab) / stride; i++) {
            void *object = (char *)pool->slabs->pdata[slab] + i * stride;
            if (*(void **)object != pool)
                pool->abandon(object);
        }
    }
}

void pool_clear(pool_t *pool)
{
    if (pool->in_use && pool->abandon)
        abandon_objects(pool);
    g_clear_pointer(&pool->slabs, g_ptr_array_unref);
    pool->free_list = NULL;
    pool->in_use = 0;
}
