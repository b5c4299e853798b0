#include "base/pairs.h"

enum { FIRST_BUCKETS = 64, GROWTH = 4 };

void pairs_clear(pairs_t *pairs)
{
    free(pairs->buckets);
    *pairs = (pairs_t){0};
}

void pairs_grow(pairs_t *pairs)
{
    pairs_t old = *pairs;
    pairs->bucket_count = old.buckets ? GROWTH * old.bucket_count : FIRST_BUCKETS;
    pairs->buckets = pages_allocate_zeroed(pairs->bucket_count * sizeof(pair_t *));
    for (size_t i = 0; old.buckets && i < old.bucket_count; i++) {
        for (pair_t *pair = old.buckets[i], *next; pair; pair = next) {
            pair_t **bucket = pairs_bucket(pairs, pair->source, pair->destination);
            next = pair->next;
            pair->next = *bucket;
            *bucket = pair;
        }
    }
    pairs_clear(&old);
}
