#include "rank/mpi/rma/rank_set.h"

#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16, SPARSE_RATIO = 16 };

static uint32_t home_of(const rank_set_t *set, uint32_t key)
{
    return (uint32_t)((uint64_t)(key * 0x9e3779b9U) * set->capacity >> 32);
}

/* Where the key is, or where it would go. */
static uint32_t slot_of(const rank_set_t *set, uint32_t key)
{
    uint32_t slot = home_of(set, key);
    while (set->slots[slot] && set->slots[slot] != key)
        slot = (slot + 1) & (set->capacity - 1);
    return slot;
}

static void grow(rank_set_t *set)
{
    rank_set_t old = *set;
    set->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    set->slots = heap_zeroed(set->capacity, sizeof *set->slots);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i])
            set->slots[slot_of(set, old.slots[i])] = old.slots[i];
    }
    free(old.slots);
}

bool rank_set_has(const rank_set_t *set, int rank)
{
    return set->count && set->slots[slot_of(set, rank + 1)];
}

void rank_set_add(rank_set_t *set, int rank)
{
    if (2 * set->count >= set->capacity)
        grow(set);
    uint32_t *slot = &set->slots[slot_of(set, rank + 1)];
    set->count += !*slot;
    *slot = rank + 1;
}

bool rank_set_remove(rank_set_t *set, int rank)
{
    if (!rank_set_has(set, rank))
        return false;
    uint32_t mask = set->capacity - 1, hole = slot_of(set, rank + 1);
    /* Keys that had probed past the hole move back into it. */
    for (uint32_t next = (hole + 1) & mask; set->slots[next]; next = (next + 1) & mask) {
        if (((next - home_of(set, set->slots[next])) & mask) >= ((next - hole) & mask)) {
            set->slots[hole] = set->slots[next];
            hole = next;
        }
    }
    set->slots[hole] = 0;
    set->count--;
    return true;
}

bool rank_set_clear(rank_set_t *set)
{
    if (!set->count)
        return false;
    /* One large epoch must not make every later one pay for its table. */
    if (set->capacity > SPARSE_RATIO * set->count)
        rank_set_destroy(set);
    else
        memset(set->slots, 0, set->capacity * sizeof *set->slots);
    set->count = 0;
    return true;
}

int rank_set_lowest(const rank_set_t *set)
{
    uint32_t lowest = UINT32_MAX;
    for (uint32_t i = 0; i < set->capacity; i++) {
        if (set->slots[i] && set->slots[i] < lowest)
            lowest = set->slots[i];
    }
    return (int)lowest - 1;
}

void rank_set_destroy(rank_set_t *set)
{
    free(set->slots);
    *set = (rank_set_t){0};
}
