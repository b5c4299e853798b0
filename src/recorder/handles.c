#include "recorder/recorder.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    uintptr_t key;
    void *value;
} pair_t;

static int compare_pairs(const void *left, const void *right)
{
    const pair_t *one = left, *other = right;
    return (one->key > other->key) - (one->key < other->key);
}

static pair_t *find(const handles_t *handles, uintptr_t key)
{
    pair_t **node = tfind(&(pair_t){.key = key}, &handles->tree, compare_pairs);
    return node ? *node : NULL;
}

void *handles_get(const handles_t *handles, uintptr_t key)
{
    const pair_t *pair = find(handles, key);
    return pair ? pair->value : NULL;
}

void handles_set(handles_t *handles, uintptr_t key, void *value)
{
    pair_t *pair = find(handles, key);
    if (pair && value) {
        pair->value = value;
    } else if (pair) {
        tdelete(pair, &handles->tree, compare_pairs);
        free(pair);
    } else if (value) {
        pair = allocate(1, sizeof *pair);
        *pair = (pair_t){key, value};
        tsearch(pair, &handles->tree, compare_pairs);
    }
}

int32_t ids_take(ids_t *ids)
{
    return ids->spare_count ? ids->spare[--ids->spare_count] : ids->next++;
}

void ids_give(ids_t *ids, int32_t id)
{
    if (ids->spare_count == ids->capacity) {
        int32_t *old = ids->spare;
        ids->spare = allocate(ids->capacity = 2 * ids->capacity + 16, sizeof id);
        if (old)
            memcpy(ids->spare, old, ids->spare_count * sizeof id);
        free(old);
    }
    ids->spare[ids->spare_count++] = id;
}
