#include "rank/libc/deadline.h"

#include "rank/runtime/replacement.h"
#include "rank/runtime/runtime.h"
#include "rank/runtime/siblings.h"
#include "rank/runtime/state.h"

#include <errno.h>
#include <sys/single_threaded.h>

static _Thread_local struct {
    bool has_read;       /* the clock, since its last wait */
    int64_t due, waited; /* the deadline of its last wait, and the real time spent on it that its clock lacks */
    unsigned skipped_sleeps;
} thread;

static int64_t least(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

int64_t deadline_read_clock(clockid_t clock, int64_t resolution, void *caller)
{
    int64_t time = clock_read(caller);
    thread.has_read = true;
    /* From a coarse reading, a new deadline may come out equal to the last. */
    if (resolution > 1)
        thread.due = 0;
    atomic_store_explicit(&runtime->clock.last_reader, &thread, memory_order_relaxed);
    atomic_store_explicit(&runtime->clock.last_reading, time, memory_order_relaxed);
    return clock_origin_ns(clock) + time;
}

/* Threads that may call MPI at once are timed one by one, and need none of this. */
static bool counts_siblings(void)
{
    return runtime->measures && !__libc_single_threaded && !runtime->threads && runtime_is_open();
}

bool deadline_has_company(void)
{
    return counts_siblings() && siblings_running() > 0;
}

int deadline_sleep(int64_t length, struct timespec *left)
{
    const int64_t first_pause = 200 * (int64_t)NS_PER_US, longest_pause = 20 * (int64_t)NS_PER_MS;
    bool may_end_early = counts_siblings() && runtime_was_called_here();
    int64_t now = stopwatch_read(CLOCK_MONOTONIC), end = now + length, pause = may_end_early ? first_pause : length;
    /* One look can miss a thread that another wakes meanwhile. */
    for (int idle_looks = 0; idle_looks < 2; pause = least(2 * pause, longest_pause)) {
        struct timespec until = timespec_of(least(now + pause, end));
        int error = LIBC(clock_nanosleep)(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        now = stopwatch_read(CLOCK_MONOTONIC);
        if (error && left)
            *left = timespec_of(end - least(now, end));
        if (error || now >= end)
            return error;
        idle_looks = siblings_are_idle() ? idle_looks + 1 : 0;
    }
    return 0;
}

/* Where computation is not measured, a loop that sleeps until another thread is done makes thousands of turns. */
void deadline_skipped_sleep(void)
{
    const unsigned sleeps_a_look = 256;
    if (!runtime->measures && !runtime->fiber && !runtime->threads && !__libc_single_threaded &&
        ++thread.skipped_sleeps % sleeps_a_look == 0 && siblings_running() > 0)
        runtime->channel->has_waited_beside_threads = true;
}

static deadline_t begin(clockid_t clock, int64_t due, int64_t start, void *caller)
{
    clock_announce_limit(due - clock_origin_ns(clock));
    return (deadline_t){.caller = caller,
                        .clock = clock,
                        .due = due,
                        .is_simulated = true,
                        .start = start,
                        .real_start = stopwatch_read(CLOCK_MONOTONIC),
                        .cpu_start = counts_siblings() ? stopwatch_read(CLOCK_PROCESS_CPUTIME_ID) : 0,
                        .slept_before = runtime->clock.slept};
}

static int64_t real_length(const deadline_t *deadline)
{
    int64_t end = deadline->due - clock_origin_ns(deadline->clock);
    /* A loop that is woken again and again must still time out. */
    if (deadline->due == thread.due)
        return end - deadline->start - thread.waited;
    /* This thread's clock may be ahead of the one that the deadline was made from. */
    if (end < deadline->start && !thread.has_read && runtime->clock.last_reader != &thread)
        return end - runtime->clock.last_reading;
    return end - deadline->start;
}

deadline_t deadline_at(clockid_t clock, const struct timespec *limit, void *caller)
{
    if (!ns_of(limit) || !clock_is_simulated(clock) || clock > CLOCK_TAI)
        return (deadline_t){caller, clock, ns_of(limit), .real = limit ? *limit : (struct timespec){0}};
    deadline_t deadline = begin(clock, ns_of(limit), clock_peek(caller), caller);
    int64_t length = real_length(&deadline);
    deadline.real = timespec_of(stopwatch_read(clock) + (length > 0 ? length : 0));
    return deadline;
}

deadline_t deadline_after(int64_t length, void *caller)
{
    if (length <= 0 || !runtime->channel)
        return (deadline_t){0};
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return (deadline_t){caller, CLOCK_MONOTONIC, .due = stopwatch_read(CLOCK_MONOTONIC) + length};
    int64_t start = clock_read(caller);
    return begin(CLOCK_MONOTONIC, clock_origin_ns(CLOCK_MONOTONIC) + start + length, start, caller);
}

/* The waker is not known, and is taken to be the thread whose sleep ended last. One whose sleep lay mostly before this
 * wait began has more likely just ticked. */
static int64_t slept_by_waker(const deadline_t *deadline, int64_t real_time)
{
    int64_t slept = least(runtime->clock.slept - deadline->slept_before, runtime->clock.woke - deadline->start);
    return slept <= 0 ? 0 : slept <= 2 * real_time ? slept : real_time;
}

static void end_early(const deadline_t *deadline, int64_t end, bool by_signal)
{
    int64_t real_time = stopwatch_read(CLOCK_MONOTONIC) - deadline->real_start;
    int64_t passed = least(by_signal ? real_time : slept_by_waker(deadline, real_time), end - deadline->start);
    if (passed > 0)
        clock_advance_to(deadline->start + passed, deadline->caller);
    /* Measured computation moves the clock too, and shortens the next wait by itself. */
    if (runtime->measures)
        passed = clock_peek(deadline->caller) - deadline->start;
    thread.waited = (deadline->due == thread.due ? thread.waited : 0) + real_time - least(passed, real_time);
    thread.due = deadline->due;
}

/* For how long the threads that compute must still run, to have done what they would have by the deadline. It is
 * negative if they are ahead. */
static int64_t owed_to_siblings(const deadline_t *deadline)
{
    if (!deadline->cpu_start || !counts_siblings())
        return 0;
    int64_t cores = least(siblings_running(), runtime->roster->locations[runtime->rank].cores);
    int64_t length = deadline->due - clock_origin_ns(deadline->clock) - deadline->start;
    int64_t used = stopwatch_read(CLOCK_PROCESS_CPUTIME_ID) - deadline->cpu_start;
    if (!cores)
        return 0;
    runtime->channel->has_waited_beside_threads |= runtime_was_called_here();
    return (int64_t)((double)length / runtime->channel->slowness) - used / cores;
}

bool deadline_extend(deadline_t *deadline)
{
    int saved = errno;
    int64_t owed = owed_to_siblings(deadline);
    errno = saved;
    if (owed > 0)
        deadline->real = timespec_of(stopwatch_read(deadline->clock) + owed);
    return owed > 0;
}

static void time_out(const deadline_t *deadline, int64_t end)
{
    int64_t owed;
    while ((owed = owed_to_siblings(deadline)) > 0) {
        struct timespec pause = timespec_of(least(owed, NS_PER_MS));
        LIBC(clock_nanosleep)(CLOCK_MONOTONIC, 0, &pause, NULL);
    }
    /* This thread has been woken late. Their work meanwhile must take time too. */
    if (owed < 0)
        end -= (int64_t)((double)owed * runtime->channel->slowness);
    clock_advance_to(end > 0 ? end : 0, deadline->caller);
    if (deadline->is_simulated && end > deadline->start) {
        runtime->clock.woke = end;
        runtime->clock.slept += end - deadline->start;
    }
}

void deadline_end(const deadline_t *deadline, int error)
{
    /* A program that loads MPI late may have done so during the wait. */
    if (!deadline->due || !clock_is_simulated(deadline->clock))
        return;
    int saved = errno;
    clock_announce_limit(0);
    int64_t end = deadline->due - clock_origin_ns(deadline->clock);
    if (error == ETIMEDOUT)
        time_out(deadline, end);
    else if (deadline->is_simulated)
        end_early(deadline, end, error == EINTR);
    thread.has_read = false;
    errno = saved;
}
