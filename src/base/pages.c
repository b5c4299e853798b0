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
