#include "rank/runtime/fiber.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <errno.h>
#include <stdio.h>

void fiber_begin(const fiber_start_t *start)
{
    runtime = heap_zeroed(1, sizeof *runtime);
    runtime->fiber = start->services;
    runtime->roster = start->roster;
    runtime->channel = start->channel;
    runtime->rank = start->rank;
    runtime->measures = start->roster->measures;
    runtime->links_mpi = true;
    if (runtime->measures)
        warmth_init(start->stack_top);
}

/* Only the carrier's timer can interrupt it. */
void fiber_sleep(int64_t ns)
{
    int64_t due = stopwatch_read(CLOCK_MONOTONIC) + ns;
    const struct timespec until = {due / NS_PER_SECOND, due % NS_PER_SECOND};
    while (LIBC(clock_nanosleep)(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        runtime->fiber->pause();
}

void fiber_give_up(const char *deed)
{
    const int status_refused = 125;
    char reason[256];
    snprintf(reason, sizeof reason, "the program %s while its ranks run as fibers: use --carrier process", deed);
    runtime_abort(status_refused, reason);
}
