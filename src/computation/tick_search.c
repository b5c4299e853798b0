#include "computation/tick_search.h"

#include "command/ticks.h"

#include <glib.h>
#include <stdlib.h>

enum { LEAST_GAP_NS = 3000, JITTER_NS = 4000, SEARCHED_PERIODS = 3, MOST_GAPS = 32 };
/* Clocks drift apart by far less than TICK_MARGIN_NS between two searches. */
enum { INTERVAL_NS = 100000000, FIRST_RETRY_NS = 10000000, MOST_DOUBLINGS = 10 };

/* Returns 0 if there is none. This machine's own ticks, which advance its coarse clock, do not count. */
static int64_t find_tick(clock_reader_t read)
{
    int64_t gaps[MOST_GAPS], coarse = read(CLOCK_MONOTONIC_COARSE), before = read(CLOCK_MONOTONIC);
    int64_t end = before + (int64_t)SEARCHED_PERIODS * TICK_PERIOD_NS;
    for (int count = 0; before < end && count < MOST_GAPS;) {
        int64_t began = before, coarse_before = coarse;
        before = read(CLOCK_MONOTONIC);
        if (before - began < LEAST_GAP_NS || (coarse = read(CLOCK_MONOTONIC_COARSE)) != coarse_before)
            continue;
        for (int i = 0; i < count; i++)
            if (llabs(began - gaps[i] - TICK_PERIOD_NS) <= JITTER_NS)
                return began;
        gaps[count++] = began;
    }
    return 0;
}

void tick_search_follow(tick_search_t *search, clock_reader_t read)
{
    if (read(CLOCK_MONOTONIC) < search->due_ns)
        return;
    int64_t found = find_tick(read);
    search->failures = found ? 0 : MIN(search->failures + 1, MOST_DOUBLINGS);
    int64_t wait_ns = found ? INTERVAL_NS : (int64_t)FIRST_RETRY_NS << search->failures;
    search->due_ns = read(CLOCK_MONOTONIC) + wait_ns;
    /* A search also fails when it loses its core, so the phase is kept while it can still be trusted. */
    if (found || search->due_ns - search->tick_ns > INT64_C(3) * INTERVAL_NS)
        search->tick_ns = found;
}
