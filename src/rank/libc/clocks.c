/* libc's clocks follow simulated time, and the sleeps of the thread that calls MPI are the rank's. */
#include "rank/libc/deadline.h"
#include "rank/runtime/fiber.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"
#include "rank/runtime/threads.h"

#include <errno.h>
#include <sched.h>
#include <sys/single_threaded.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <threads.h>
#include <unistd.h>

/* Otherwise libc's CPU clocks are right as they are. */
static bool corrects_cpu_clocks(void)
{
    return runtime->measures || runtime->fiber;
}

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (corrects_cpu_clocks() && (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)) {
        *now = timespec_of(clock_read_cpu(clock));
        return 0;
    }
    if (!clock_is_simulated(clock))
        return LIBC(clock_gettime)(clock, now);
    *now = timespec_of(deadline_read_clock(clock, 1, CALLER));
    return 0;
}

REPLACEMENT clock_t clock(void)
{
    return corrects_cpu_clocks() ? clock_read_cpu(CLOCK_PROCESS_CPUTIME_ID) / (NS_PER_SECOND / CLOCKS_PER_SEC)
                                 : LIBC(clock)();
}

REPLACEMENT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int result = LIBC(gettimeofday)(now, zone);
    if (clock_is_simulated(CLOCK_REALTIME)) {
        int64_t ns = deadline_read_clock(CLOCK_REALTIME, NS_PER_US, CALLER);
        *now = (struct timeval){ns / NS_PER_SECOND, ns % NS_PER_SECOND / NS_PER_US};
    }
    return result;
}

REPLACEMENT time_t time(time_t *now)
{
    if (!clock_is_simulated(CLOCK_REALTIME))
        return LIBC(time)(now);
    time_t seconds = deadline_read_clock(CLOCK_REALTIME, NS_PER_SECOND, CALLER) / NS_PER_SECOND;
    if (now)
        *now = seconds;
    return seconds;
}

REPLACEMENT int timespec_get(struct timespec *now, int base)
{
    if (base != TIME_UTC)
        return LIBC(timespec_get)(now, base);
    clock_gettime(CLOCK_REALTIME, now);
    return base;
}

REPLACEMENT int ftime(struct timeb *now)
{
    struct timeval exact;
    gettimeofday(&exact, NULL);
    *now = (struct timeb){.time = exact.tv_sec, .millitm = exact.tv_usec * NS_PER_US / NS_PER_MS};
    return 0;
}

/* The CPU times stay real. The result counts from the same origin before and after a program loads MPI. */
REPLACEMENT clock_t times(struct tms *cpu)
{
    clock_t ticks = LIBC(times)(cpu);
    if (!runtime->channel || ticks == (clock_t)-1)
        return ticks;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ns_of(&now) / (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

/* Returns an errno. */
static int sleep_for(struct timespec length, struct timespec *left, void *caller)
{
    if (!timespec_is_valid(&length))
        return EINVAL;
    if (!deadline_has_company() && clock_sleep_rank(ns_of(&length), caller)) {
        deadline_skipped_sleep();
        return 0;
    }
    /* It may be waiting for something real: a thread, a file, a debugger. */
    deadline_t deadline = deadline_after(ns_of(&length), caller);
    int error = 0;
    if (runtime->fiber)
        fiber_sleep(ns_of(&length));
    else
        error = deadline_sleep(ns_of(&length), left);
    deadline_end(&deadline, error ? error : ETIMEDOUT);
    return error;
}

static int as_result(int error)
{
    if (error)
        errno = error;
    return error ? -1 : 0;
}

REPLACEMENT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *request, struct timespec *left)
{
    if (!clock_is_simulated(clock))
        return LIBC(clock_nanosleep)(clock, flags, request, left);
    if (!(flags & TIMER_ABSTIME))
        return sleep_for(*request, left, CALLER);
    if (!timespec_is_valid(request))
        return EINVAL;
    int64_t length = ns_of(request) - clock_origin_ns(clock) - clock_read(CALLER);
    return length < 0 ? 0 : sleep_for(timespec_of(length), NULL, CALLER);
}

REPLACEMENT int nanosleep(const struct timespec *request, struct timespec *left)
{
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(nanosleep)(request, left);
    return as_result(sleep_for(*request, left, CALLER));
}

REPLACEMENT int thrd_sleep(const struct timespec *request, struct timespec *left)
{
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(thrd_sleep)(request, left);
    int error = sleep_for(*request, left, CALLER);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

REPLACEMENT int usleep(useconds_t microseconds)
{
    const useconds_t per_second = NS_PER_SECOND / NS_PER_US;
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(usleep)(microseconds);
    struct timespec length = {microseconds / per_second, (long)(microseconds % per_second) * NS_PER_US};
    return as_result(sleep_for(length, NULL, CALLER));
}

REPLACEMENT unsigned sleep(unsigned seconds)
{
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(sleep)(seconds);
    struct timespec left = {0};
    return sleep_for((struct timespec){.tv_sec = seconds}, &left, CALLER) ? left.tv_sec : 0;
}

/* A loop that yields is waiting, and so simulated time must pass in it. */
REPLACEMENT int sched_yield(void)
{
    if (runtime_enter_from_libc(CALLER)) {
        runtime_poll();
        runtime_leave();
    }
    return __libc_single_threaded && runtime_is_open() ? 0 : LIBC(sched_yield)();
}

/* Threads that spin on a mutex would keep this machine's cores from the thread that they wait for, and from the engine.
 */
REPLACEMENT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    int result = LIBC(pthread_mutex_unlock)(mutex);
    if (threads_spin && !runtime_is_inside())
        LIBC(sched_yield)();
    return result;
}
