/* What can be told of the threads of this process. */
#ifndef RMASIM_RANK_RUNTIME_SIBLINGS_H
#define RMASIM_RANK_RUNTIME_SIBLINGS_H

#include "base/simtime.h"

#include <stdbool.h>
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

/* How many threads besides this one run, or wait for a core of this machine. */
int siblings_running(void);

/* Whether none of them runs, or will do so by itself when a time limit has passed. */
bool siblings_are_idle(void);

/* A thread announces the simulated time at which its wait will time out, and 0 afterwards. It takes no lock. For a
 * wait that was not announced, and now and then for one that was, sibling_limit gives 0. */
void sibling_announce_limit(simtime_t limit);
simtime_t sibling_limit(pid_t thread);

/* Or SIBLING_IS_GONE. */
int64_t sibling_cpu_ns(pid_t thread);

#endif
