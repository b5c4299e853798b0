/* Finding a hypervisor's ticks and keeping bursts clear of them, on a made-up clock. */
#include "command/ticks.h"
#include "computation/tick_search.h"
#include "unit.h"

#include <stdbool.h>

enum { READ_NS = 30, TICK_NS = 25000, OWN_PERIOD_NS = 4000000, PHASE_NS = 333000, START_NS = 1000000000 };

static int64_t now_ns = START_NS, period_ns, own_period_ns = OWN_PERIOD_NS, reads;

static bool passes(int64_t period, int64_t phase, int64_t from, int64_t to)
{
    return period && (from - phase) / period != (to - phase) / period;
}

/* Both the hypervisor's ticks and the machine's own take the core away. */
static int64_t read_clock(clockid_t clock)
{
    int64_t next = now_ns + READ_NS;
    bool is_interrupted = passes(period_ns, PHASE_NS, now_ns, next) || passes(own_period_ns, 0, now_ns, next);
    now_ns = next + (is_interrupted ? TICK_NS : 0);
    reads++;
    return clock == CLOCK_MONOTONIC_COARSE ? now_ns / own_period_ns : now_ns;
}

START_TEST(no_short_burst_meets_a_tick_though_the_clocks_drift)
{
    const int64_t length_ns = 97000;
    period_ns = TICK_PERIOD_NS + (_i ? 50 : -50);
    tick_search_t search = {0};
    int64_t waited = 0;
    for (int burst = 0; burst < 5000; burst++) {
        tick_search_follow(&search, read_clock);
        ck_assert_int_gt(search.tick_ns, 0);
        int64_t start = ticks_start_of_burst(search.tick_ns, now_ns, length_ns);
        ck_assert(!passes(period_ns, PHASE_NS, start, start + length_ns));
        waited += start - now_ns;
        now_ns = start + length_ns;
    }
    /* Each period has room for 10 bursts. */
    ck_assert_int_le(waited, 5000 / 10 * (TICK_PERIOD_NS - 10 * length_ns) * 11 / 10 + 5 * length_ns);
}
END_TEST

START_TEST(a_machine_with_only_its_own_ticks_is_seldom_searched)
{
    own_period_ns = _i ? TICK_PERIOD_NS : OWN_PERIOD_NS;
    tick_search_t search = {0};
    for (; now_ns < START_NS + INT64_C(20000000000); now_ns += TICK_PERIOD_NS) {
        tick_search_follow(&search, read_clock);
        ck_assert_int_eq(search.tick_ns, 0);
    }
    /* Pauses that double from 20 ms leave 10 searches of 3 ms. */
    ck_assert_int_lt(reads * READ_NS, 35000000);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("ticks");
    tcase_add_loop_test(cases, no_short_burst_meets_a_tick_though_the_clocks_drift, 0, 2);
    tcase_add_loop_test(cases, a_machine_with_only_its_own_ticks_is_seldom_searched, 0, 2);
    return unit_run("ticks", cases);
}
