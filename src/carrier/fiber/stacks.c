#include "carrier/fiber/stacks.h"

#include "carrier/limits.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE_BYTES = 4096, GAP_BYTES = 128 << 20, LARGEST_STACK_BYTES = 1 << 30, MAPPINGS_PER_PROTECTED_RANK = 8 };

static size_t whole_pages(size_t bytes)
{
    return bytes / PAGE_BYTES * PAGE_BYTES;
}

bool stacks_map(stacks_t *stacks, int ranks, GError **error)
{
    const size_t address_space = (size_t)1 << 45, half_share = address_space / ranks / 2;
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    *stacks = (stacks_t){.gap_bytes = whole_pages(MIN(GAP_BYTES, half_share)),
                         .stack_bytes = whole_pages(MIN(MIN(limit.rlim_cur, LARGEST_STACK_BYTES), half_share)),
                         .protected_ranks = (int)MIN(limits_max_mappings() / MAPPINGS_PER_PROTECTED_RANK, ranks)};
    /* An odd number of pages spreads the slots over the TLB. */
    stacks->slot_bytes =
        (stacks->gap_bytes + stacks->stack_bytes + whole_pages(sizeof(channel_t)) + 2 * PAGE_BYTES) | PAGE_BYTES;
    stacks->bytes = ranks * stacks->slot_bytes;
    stacks->memory =
        mmap(NULL, stacks->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks->memory == MAP_FAILED)
        return refuse(error, "there is no address space for %d stacks; see `ulimit -v` and vm.overcommit_memory",
                      ranks);
    madvise(stacks->memory, stacks->bytes, MADV_NOHUGEPAGE);
    madvise(stacks->memory, stacks->bytes, MADV_DONTDUMP);
    return true;
}

void stacks_unmap(stacks_t *stacks)
{
    munmap(stacks->memory, stacks->bytes);
}

void stacks_protect(const stacks_t *stacks, int rank)
{
    if (rank < stacks->protected_ranks)
        mprotect(stacks_bottom(stacks, rank) - stacks->gap_bytes, stacks->gap_bytes, PROT_NONE);
}
