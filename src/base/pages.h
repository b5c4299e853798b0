/* Memory that is read in no order, so that misses of the caches and of the TLB decide its speed. */
#ifndef RMASIM_BASE_PAGES_H
#define RMASIM_BASE_PAGES_H

#include "base/prefetch.h"

#include <stdlib.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* It is for free(), is not zeroed, and begins on a cache line. Where the kernel allows, it has huge pages. */
void *pages_allocate(size_t bytes);
void *pages_allocate_zeroed(size_t bytes);

#endif
