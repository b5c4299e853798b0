/* A hash table of objects by two ranks or endpoints. They come and go with every message, so they are chained in place.
 *
 * Pairs at one distance, such as (5, 6) and (6, 7), get buckets side by side. Most programs send in such patterns, and
 * then find the table in the cache however large it is. */
#ifndef RMASIM_BASE_PAIRS_H
#define RMASIM_BASE_PAIRS_H

#include "base/pages.h"

/* The first member of each object. */
typedef struct pair {
    struct pair *next;
    int32_t source, destination;
} pair_t;

/* Zeroed, it is empty. It does not own its objects. */
typedef struct {
    pair_t **buckets;
    size_t bucket_count, count;
} pairs_t;

void pairs_clear(pairs_t *pairs);
void pairs_grow(pairs_t *pairs);

static inline pair_t **pairs_bucket(const pairs_t *pairs, int source, int destination)
{
    uint64_t offset = (uint32_t)(destination - source) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &pairs->buckets[(offset + (uint32_t)source) & (pairs->bucket_count - 1)];
}

static inline void pairs_prefetch(const pairs_t *pairs, const pair_t *pair)
{
    if (pairs->buckets)
        prefetch(pairs_bucket(pairs, pair->source, pair->destination), 1);
}

/* The object, or NULL. */
static inline void *pairs_find(const pairs_t *pairs, int source, int destination)
{
    pair_t *pair = pairs->count ? *pairs_bucket(pairs, source, destination) : NULL;
    while (pair && (pair->source != source || pair->destination != destination))
        pair = pair->next;
    return pair;
}

static inline void pairs_add(pairs_t *pairs, pair_t *pair)
{
    if (pairs->count++ >= pairs->bucket_count / 2)
        pairs_grow(pairs);
    pair_t **bucket = pairs_bucket(pairs, pair->source, pair->destination);
    pair->next = *bucket;
    *bucket = pair;
}

static inline void pairs_remove(pairs_t *pairs, const pair_t *pair)
{
    pair_t **place = pairs_bucket(pairs, pair->source, pair->destination);
    while (*place != pair)
        place = &(*place)->next;
    *place = pair->next;
    pairs->count--;
}

#endif
