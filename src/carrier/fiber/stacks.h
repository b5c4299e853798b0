/* One sparse mapping has a slot for each rank, of which only the pages around its stack's top are ever touched:
 *
 *   | gap                 | stack, as large as a process's  <- | channel -> |
 *
 * The gap is as wide as the one below a process's stack, so that an overflow reaches no other rank, even by a large
 * frame. A protected gap costs two mappings, so only the first few thousand are protected. In the others an overflow
 * shows in the stack pointer, at the rank's next stop or at the timer's next tick. */
#ifndef RMASIM_CARRIER_FIBER_STACKS_H
#define RMASIM_CARRIER_FIBER_STACKS_H

#include "base/error.h"
#include "command/channel.h"

typedef struct {
    char *memory;
    size_t bytes, slot_bytes, gap_bytes, stack_bytes;
    int protected_ranks;
} stacks_t;

bool stacks_map(stacks_t *stacks, int ranks, GError **error);
void stacks_unmap(stacks_t *stacks);

/* Before the rank first runs. */
void stacks_protect(const stacks_t *stacks, int rank);

static inline char *stacks_bottom(const stacks_t *stacks, int rank)
{
    return stacks->memory + rank * stacks->slot_bytes + stacks->gap_bytes;
}

/* Which is the top of its stack too. They begin at different places in their pages, to spread over the caches. */
static inline channel_t *stacks_channel(const stacks_t *stacks, int rank)
{
    return (channel_t *)(stacks_bottom(stacks, rank) + stacks->stack_bytes + rank % 64 * 64);
}

static inline bool stacks_hold(const stacks_t *stacks, uintptr_t address)
{
    return address - (uintptr_t)stacks->memory < stacks->bytes;
}

/* Whether a stack pointer of that rank has left its stack. */
static inline bool stacks_overflow(const stacks_t *stacks, int rank, uintptr_t pointer)
{
    return stacks_hold(stacks, pointer) && pointer < (uintptr_t)stacks_bottom(stacks, rank);
}

#endif
