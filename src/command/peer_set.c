#include "command/peer_set.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16, SPARSE_RATIO = 16 };

static uint32_t home_of(const peer_set_t *set, uint32_t key)
{
    return (uint32_t)((uint64_t)(key * 0x9e3779b9U) * set->capacity >> 32);
}

/* Where the key is, or where it would go. */
static uint32_t slot_of(const peer_set_t *set, uint32_t key)
{
    uint32_t slot = home_of(set, key);
    while (set->slots[slot] && set->slots[slot] != key)
        slot = (slot + 1) & (set->capacity - 1);
    return slot;
}

static bool grow(peer_set_t *set)
{
    peer_set_t old = *set;
    uint32_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY, *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    *set = (peer_set_t){slots, capacity, old.count};
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i])
            set->slots[slot_of(set, old.slots[i])] = old.slots[i];
    }
    free(old.slots);
    return true;
}

bool peer_set_has(const peer_set_t *set, int rank)
{
    return set->count && set->slots[slot_of(set, rank + 1)];
}

bool peer_set_add(peer_set_t *set, int rank)
{
    if (2 * set->count >= set->capacity && !grow(set))
        return false;
    uint32_t *slot = &set->slots[slot_of(set, rank + 1)];
    set->count += !*slot;
    *slot = rank + 1;
    return true;
}

bool peer_set_remove(peer_set_t *set, int rank)
{
    if (!peer_set_has(set, rank))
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

bool peer_set_clear(peer_set_t *set)
{
    if (!set->count)
        return false;
    /* One large epoch must not make every later one pay for its table. */
    if (set->capacity > SPARSE_RATIO * set->count)
        peer_set_destroy(set);
    else
        memset(set->slots, 0, set->capacity * sizeof *set->slots);
    set->count = 0;
    return true;
}

int peer_set_lowest(const peer_set_t *set)
{
    uint32_t lowest = UINT32_MAX;
    for (uint32_t i = 0; i < set->capacity; i++) {
        if (set->slots[i] && set->slots[i] < lowest)
            lowest = set->slots[i];
    }
    return (int)lowest - 1;
}

void peer_set_destroy(peer_set_t *set)
{
    free(set->slots);
    *set = (peer_set_t){0};
}
