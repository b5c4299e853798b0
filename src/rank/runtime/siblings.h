/* What the kernel tells of the threads of this process. */
#ifndef RMASIM_RANK_RUNTIME_SIBLINGS_H
#define RMASIM_RANK_RUNTIME_SIBLINGS_H

#include <stdint.h>
#include <sys/types.h>

typedef enum {
    SIBLING_RUNS,
    SIBLING_AWAITS_SIBLING, /* on a futex, with no time limit */
    SIBLING_AWAITS_TIME,    /* likewise with one, or in a real sleep */
    SIBLING_AWAITS_SYSTEM   /* in any other system call */
} sibling_state_t;

enum { SIBLING_IS_GONE = -1 };

/* Calls `visit` for each thread, the oldest first. */
void siblings_visit(void (*visit)(pid_t thread));

int siblings_count(void);

sibling_state_t sibling_state(pid_t thread);

/* Or SIBLING_IS_GONE. */
int64_t sibling_cpu_ns(pid_t thread);

#endif
