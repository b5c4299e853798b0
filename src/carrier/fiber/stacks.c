#include "carrier/fiber/stacks.h"

#include "carrier/limits.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE_BYTES = 4096, GAP_BYTES = 128 << 20, LARGEST_STACK_BYTES = 1 << 30 };
enum { MOST_STACKS = 8000, MAPPINGS_PER_STACK = 8 };

/* Below a rank's frames, its calls will have left their traces about this far. */
enum { WIPED_BYTES = 2048 };

bool stacks_map(stacks_t *stacks, int ranks, GError **error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    /* An odd number of pages spreads the slots over the TLB. */
    size_t stack_pages = (MIN(limit.rlim_cur, LARGEST_STACK_BYTES) / PAGE_BYTES + 1) | 1;
    *stacks = (stacks_t){.slot_bytes = GAP_BYTES + stack_pages * PAGE_BYTES,
                         .is_shared = ranks > MIN(MOST_STACKS, limits_max_mappings() / MAPPINGS_PER_STACK)};
    int count = stacks->is_shared ? 1 : ranks;
    /* What lies above a stack must not change, since a probe compares it. */
    stacks->bytes = count * stacks->slot_bytes + PAGE_BYTES;
    stacks->memory = mmap(NULL, stacks->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool is_mapped = stacks->memory != MAP_FAILED;
    if (is_mapped)
        madvise(stacks->memory, stacks->bytes, MADV_NOHUGEPAGE);
    for (int rank = 0; is_mapped && rank < count; rank++)
        is_mapped = mprotect(stacks_bottom(stacks, rank), stack_pages * PAGE_BYTES, PROT_READ | PROT_WRITE) == 0;
    if (is_mapped)
        return true;
    stacks_unmap(stacks);
    return refuse(error, "there is no address space for %d stacks; see `ulimit -v` and vm.overcommit_memory", count);
}

void stacks_unmap(stacks_t *stacks)
{
    if (stacks->memory != MAP_FAILED)
        munmap(stacks->memory, stacks->bytes);
}

char *stacks_bottom(const stacks_t *stacks, int rank)
{
    return stacks->memory + (stacks->is_shared ? 0 : rank) * stacks->slot_bytes + GAP_BYTES;
}

/* Another rank's traces, in words that a frame never sets, would make a loop's state seem to change. */
void stacks_store(const stacks_t *stacks, char *pointer, frames_t *frames)
{
    size_t bytes = stacks_top(stacks, 0) - pointer, wiped = MIN(WIPED_BYTES, pointer - stacks_bottom(stacks, 0));
    if (bytes > frames->room) {
        g_free(frames->copy);
        *frames = (frames_t){g_malloc(bytes), bytes};
    }
    memcpy(frames->copy, pointer, bytes);
    memset(pointer - wiped, 0, wiped + bytes);
}

void stacks_load(const stacks_t *stacks, char *pointer, const frames_t *frames)
{
    memcpy(pointer, frames->copy, stacks_top(stacks, 0) - pointer);
}

void stacks_copy(const stacks_t *stacks, const char *pointer, const frames_t *frames, direction_t direction,
                 piece_t piece)
{
    uint64_t first = MAX(piece.address, (uintptr_t)pointer);
    uint64_t end = MIN(piece.address + piece.bytes, (uintptr_t)stacks_top(stacks, 0));
    if (direction == FROM_RANK)
        memset(piece.own, 0, piece.bytes);
    if (first >= end)
        return;
    char *own = (char *)piece.own + (first - piece.address), *stored = frames->copy + (first - (uintptr_t)pointer);
    memcpy(direction == TO_RANK ? stored : own, direction == TO_RANK ? own : stored, end - first);
}
