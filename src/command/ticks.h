/* A hypervisor's timer takes the core away for some 25 us in each millisecond, and no clock of this machine shows that.
 * Among many ranks that wait for each other, each such tick would delay all. But ticks are punctual. So the engine
 * finds their phase, and a rank waits inside MPI for one that would fall into a short burst. */
#ifndef RMASIM_COMMAND_TICKS_H
#define RMASIM_COMMAND_TICKS_H

#include <stdint.h>

/* The margin is for the drift between the hypervisor's clock and this machine's. */
enum { TICK_PERIOD_NS = 1000000, TICK_MARGIN_NS = 10000 };

/* When a burst that is due `now` should start, if there was a tick at `tick_ns`. */
static inline int64_t ticks_start_of_burst(int64_t tick_ns, int64_t now, int64_t length_ns)
{
    int64_t since = (now + length_ns + TICK_MARGIN_NS - tick_ns) % TICK_PERIOD_NS;
    int64_t passed = now + length_ns + TICK_MARGIN_NS - since + TICK_MARGIN_NS;
    return passed > now ? passed : now;
}

#endif
