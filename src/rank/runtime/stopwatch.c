/* A CPU clock takes a system call, which is far longer than many a gap between two MPI calls. But a gap too short for
 * the process to have lost its core is the same on the monotonic clock, which is cheap. So the CPU clocks are read only
 * after long gaps and long calls, as an anchor from which the process has had its core throughout.
 *
 * A process that has been switched to is slow on every page that it first touches, which a rank on its own core would
 * not be. The stopwatch times one such touch, and leaves a few times that out of the computation that follows.
 *
 * This machine's timer tick counts as the process's time too. It is rare, but among many ranks that wait for each other
 * every tick would delay all. So a short gap with a tick in it counts no more than the last gap before the same call.
 */
#include "rank/runtime/stopwatch.h"

#include "command/ticks.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <sys/single_threaded.h>

enum { SHORT_NS = 10000, MAX_ANCHOR_AGE_NS = 500000 };
enum { MAX_TICK_NS = 150000 };
/* A tick seldom falls into a shorter gap, and adds little to a longer one. */
enum { LEAST_SHIELDED_NS = 1000, MOST_SHIELDED_NS = 250000, RECENT_GAPS = 64 };
/* The least that a program touches: its code, its linkage table, its data, and the next function of this library. */
enum { COLD_PAGES = 5, MAX_TOUCH_NS = 1000 };

int64_t stopwatch_read(clockid_t clock)
{
    if ((clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) && runtime->fiber)
        return runtime->fiber->cpu_ns();
    struct timespec now;
    LIBC(clock_gettime)(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

stopwatch_mark_t stopwatch_mark(void)
{
    stopwatch_mark_t mark = {.thread = pthread_self()};
    mark.thread_cpu = __libc_single_threaded ? 0 : stopwatch_read(CLOCK_THREAD_CPUTIME_ID);
    mark.process_cpu = stopwatch_read(CLOCK_PROCESS_CPUTIME_ID);
    mark.monotonic = stopwatch_read(CLOCK_MONOTONIC);
    return mark;
}

int64_t stopwatch_between(stopwatch_mark_t first, stopwatch_mark_t second)
{
    int64_t all = second.process_cpu - first.process_cpu;
    if (!second.thread_cpu)
        return all;
    /* Until it had a second thread, the process's time was this thread's. */
    int64_t own_before = first.thread_cpu ? first.thread_cpu : first.process_cpu;
    int64_t own = pthread_equal(first.thread, second.thread) ? second.thread_cpu - own_before : 0;
    int64_t spread = all / runtime->roster->locations[runtime->rank].cores;
    return own > spread ? own : spread;
}

static void drop_anchor(void)
{
    stopwatch_t *watch = &runtime->stopwatch;
    watch->anchor = stopwatch_mark();
    watch->anchor_holds = true;
}

void stopwatch_note_stop(void)
{
    stopwatch_t *watch = &runtime->stopwatch;
    watch->anchor_holds = false;
}

static void allow_for_cold_pages(void)
{
    stopwatch_t *watch = &runtime->stopwatch;
    static _Alignas(4096) volatile char own_page[4096];
    stopwatch_read(CLOCK_MONOTONIC);
    int64_t before = stopwatch_read(CLOCK_MONOTONIC);
    own_page[0]++;
    int64_t ns = stopwatch_read(CLOCK_MONOTONIC) - before - watch->overhead_ns;
    watch->touch_ns += ((ns < 0 ? 0 : ns < MAX_TOUCH_NS ? ns : MAX_TOUCH_NS) - watch->touch_ns) / 4;
    watch->cold_ns = COLD_PAGES * watch->touch_ns;
}

int64_t stopwatch_cpu_at_start(void)
{
    const stopwatch_t *watch = &runtime->stopwatch;
    return watch->anchor.process_cpu + watch->started - watch->anchor.monotonic;
}

static void await_hypervisors_tick(void)
{
    int64_t length_ns = runtime->stopwatch.recent_ns;
    int64_t tick_ns = length_ns >= LEAST_SHIELDED_NS ? runtime->roster->tick_ns : 0;
    if (!tick_ns)
        return;
    int64_t now = stopwatch_read(CLOCK_MONOTONIC), start = ticks_start_of_burst(tick_ns, now, length_ns);
    while (now < start)
        now = stopwatch_read(CLOCK_MONOTONIC);
}

void stopwatch_start(simtime_t unqueued)
{
    stopwatch_t *watch = &runtime->stopwatch;
    if (!watch->anchor_holds && watch->corrects) {
        warmth_restore();
        allow_for_cold_pages();
    }
    await_hypervisors_tick();
    watch->tick_at_start = stopwatch_read(CLOCK_MONOTONIC_COARSE);
    watch->started = stopwatch_read(CLOCK_MONOTONIC);
    if (!watch->anchor_holds || watch->started - watch->stopped > SHORT_NS ||
        watch->started - watch->anchor.monotonic > MAX_ANCHOR_AGE_NS) {
        drop_anchor();
        watch->started = watch->anchor.monotonic;
    }
    atomic_store_explicit(&runtime->channel->computing_since, stopwatch_cpu_at_start() - unqueued / SIMTIME_NS,
                          memory_order_release);
}

static int64_t long_gap_ns(void)
{
    stopwatch_t *watch = &runtime->stopwatch;
    stopwatch_mark_t before = watch->anchor;
    drop_anchor();
    int64_t gap = stopwatch_between(before, watch->anchor) - (watch->started - before.monotonic);
    /* Reading the CPU clock is no computation, and one thread cannot have computed for longer than the gap. */
    return watch->anchor.thread_cpu || gap < watch->stopped - watch->started ? gap : watch->stopped - watch->started;
}

static int64_t without_tick(int64_t gap, const void *caller)
{
    stopwatch_t *watch = &runtime->stopwatch;
    last_gap_t *last = &watch->last_gaps[(uintptr_t)caller % REMEMBERED_CALLS];
    if (last->caller == caller && gap > last->gap + MAX_TOUCH_NS && gap < MAX_TICK_NS &&
        stopwatch_read(CLOCK_MONOTONIC_COARSE) != watch->tick_at_start)
        return last->gap;
    last->caller = caller;
    return last->gap = gap;
}

simtime_t stopwatch_stop(const void *caller)
{
    stopwatch_t *watch = &runtime->stopwatch;
    watch->stopped = stopwatch_read(CLOCK_MONOTONIC);
    atomic_store_explicit(&runtime->channel->computing_since, NOT_COMPUTING, memory_order_relaxed);
    int64_t gap = (watch->stopped - watch->started < SHORT_NS ? watch->stopped - watch->started : long_gap_ns()) -
                  watch->overhead_ns;
    gap = watch->corrects ? without_tick(gap, caller) : gap;
    runtime->warmth.since_stop_ns += gap;
    int64_t faded_ns = watch->recent_ns - watch->recent_ns / RECENT_GAPS;
    watch->recent_ns = gap > faded_ns && gap < MOST_SHIELDED_NS ? gap : faded_ns;
    if (watch->stopped < watch->anchor.monotonic)
        watch->stopped = watch->anchor.monotonic;
    int64_t left_out = gap < watch->cold_ns ? gap : watch->cold_ns;
    watch->cold_ns -= left_out > 0 ? left_out : 0;
    return (gap - left_out) * SIMTIME_NS;
}

void stopwatch_calibrate(void)
{
    stopwatch_t *watch = &runtime->stopwatch;
    int64_t least = SHORT_NS;
    for (int trial = 0; trial < 16; trial++) {
        stopwatch_start(0);
        int64_t gap = stopwatch_stop(NULL) / SIMTIME_NS;
        least = gap < least ? gap : least;
    }
    watch->overhead_ns = least;
    watch->corrects = !runtime->roster->is_raw;
}
