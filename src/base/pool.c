#include "base/pool.h"

enum { SLAB_BYTES = 64 * 1024 };

static size_t stride_of(const pool_t *pool)
{
    return (pool->object_size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
}

static size_t objects_per_slab(const pool_t *pool)
{
    return MAX(SLAB_BYTES / stride_of(pool), 1);
}

void pool_grow(pool_t *pool)
{
    size_t stride = stride_of(pool), count = objects_per_slab(pool);
    char *slab = g_malloc_n(count, stride);
    pool->slabs = g_slist_prepend(pool->slabs, slab);
    /* Backwards, so that objects are taken in address order. */
    while (count-- > 0)
        pool_give(pool, slab + count * stride);
}

/* Free objects are first marked with the pool's address, which none in use begins with. */
static void abandon_objects(pool_t *pool)
{
    while (pool->free_list)
        *(void **)pool_take(pool) = pool;
    for (const GSList *slab = pool->slabs; slab; slab = slab->next) {
        for (size_t i = 0; i < objects_per_slab(pool); i++) {
            void *object = (char *)slab->data + i * stride_of(pool);
            if (*(void **)object != pool)
                pool->abandon(object);
        }
    }
}

void pool_clear(pool_t *pool)
{
    if (pool->abandon)
        abandon_objects(pool);
    g_slist_free_full(g_steal_pointer(&pool->slabs), g_free);
    pool->free_list = NULL;
}
