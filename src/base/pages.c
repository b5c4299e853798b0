#include "base/pages.h"

#include "base/exhaustion.h"

#include <string.h>
#include <sys/mman.h>

void *pages_allocate(size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES, bytes) != 0)
        exhaustion_exit();
    if (bytes >= HUGE_PAGE_BYTES)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *pages_allocate_zeroed(size_t bytes)
{
    return memset(pages_allocate(bytes), 0, bytes);
}

void *pages_map_huge(void)
{
    const size_t bytes = HUGE_PAGE_BYTES;
    char *room = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        exhaustion_exit();
    /* The upper one lies next to the page before it, so that they count as one mapping. */
    size_t above = (uintptr_t)room % bytes, below = bytes - above;
    munmap(room, below);
    if (above)
        munmap(room + below + bytes, above);
    madvise(room + below, bytes, MADV_HUGEPAGE);
    return room + below;
}

void pages_unmap_huge(void *page)
{
    munmap(page, HUGE_PAGE_BYTES);
}
