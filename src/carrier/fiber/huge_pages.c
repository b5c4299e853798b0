#include "carrier/fiber/huge_pages.h"

#include "carrier/limits.h"

#include <sys/prctl.h>
#include <sys/resource.h>

enum { SHARE_OF_MEMORY = 8, USUAL_RANK_BYTES = 64 << 10 };

/* 0 while nothing is watched. */
static volatile int64_t most_bytes;

char **huge_pages_for_malloc(char **environment)
{
    return g_environ_setenv(environment, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", FALSE);
}

void huge_pages_start_watch(int ranks)
{
    most_bytes = limits_resident_bytes() / SHARE_OF_MEMORY + (int64_t)ranks * USUAL_RANK_BYTES;
}

void huge_pages_watch(void)
{
    struct rusage usage;
    if (most_bytes && getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss * 1024 > most_bytes) {
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
        most_bytes = 0;
    }
}
