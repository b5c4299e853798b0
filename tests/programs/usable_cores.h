/* It needs _GNU_SOURCE. */
#ifndef RMASIM_TESTS_USABLE_CORES_H
#define RMASIM_TESTS_USABLE_CORES_H

#include <sched.h>

static inline int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

#endif
