/* The ranks' stacks, each as large as a process's, and with as wide a protected gap below it.
 *
 * That takes two mappings and a page table. So only up to some thousands of ranks have a stack each. More take turns on
 * one: as with their variables, the frames of the rank that ran last are in place, and those of the others are stored.
 */
#ifndef RMASIM_CARRIER_FIBER_STACKS_H
#define RMASIM_CARRIER_FIBER_STACKS_H

#include "carrier/carrier.h"

typedef struct {
    char *memory;
    size_t bytes, slot_bytes;
    bool is_shared;
} stacks_t;

/* The frames of a rank that has left the shared stack. */
typedef struct {
    char *copy; /* for g_free */
    size_t room;
} frames_t;

bool stacks_map(stacks_t *stacks, int ranks, GError **error);
void stacks_unmap(stacks_t *stacks);

char *stacks_bottom(const stacks_t *stacks, int rank);

/* They lie at different places in their pages, to spread over the caches. */
static inline char *stacks_top(const stacks_t *stacks, int rank)
{
    size_t slot = stacks->is_shared ? 0 : rank;
    return stacks->memory + (slot + 1) * stacks->slot_bytes - slot % 64 * 64;
}

static inline bool stacks_hold(const stacks_t *stacks, uintptr_t address)
{
    return address - (uintptr_t)stacks->memory < stacks->bytes;
}

/* For a shared stack, and a rank with that stack pointer. */
void stacks_store(const stacks_t *stacks, char *pointer, frames_t *frames);
void stacks_load(const stacks_t *stacks, char *pointer, const frames_t *frames);

/* For a piece that begins in the stack, of such a rank while it is away. Outside its frames it has only zeros. */
void stacks_copy(const stacks_t *stacks, const char *pointer, const frames_t *frames, direction_t direction,
                 piece_t piece);

#endif
