/* libc's clocks follow simulated time, and the sleeps of the thread that calls MPI are the rank's. */
#include "rank/runtime/replacement.h"
#include "rank/runtime/state.h"

#include <errno.h>
#include <sched.h>
#include <sys/single_threaded.h>
#include <sys/time.h>
#include <unistd.h>

enum { NS_PER_US = 1000 };

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!clock_is_simulated(clock))
        return LIBC(clock_gettime)(clock, now);
    int64_t ns = clock_read_ns(clock, __builtin_return_address(0));
    *now = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}

REPLACEMENT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int result = LIBC(gettimeofday)(now, zone);
    if (clock_is_simulated(CLOCK_REALTIME)) {
        int64_t ns = clock_read_ns(CLOCK_REALTIME, __builtin_return_address(0));
        *now = (struct timeval){ns / NS_PER_SECOND, ns % NS_PER_SECOND / NS_PER_US};
    }
    return result;
}

REPLACEMENT time_t time(time_t *now)
{
    if (!clock_is_simulated(CLOCK_REALTIME))
        return LIBC(time)(now);
    time_t seconds = clock_read_ns(CLOCK_REALTIME, __builtin_return_address(0)) / NS_PER_SECOND;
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

/* Returns an errno. */
static int sleep_for(struct timespec length, struct timespec *left, void *caller)
{
    if (length.tv_sec < 0 || length.tv_nsec < 0 || length.tv_nsec >= NS_PER_SECOND)
        return EINVAL;
    simtime_t duration = length.tv_sec < SIMTIME_LIMIT / SIMTIME_SECOND
                             ? length.tv_sec * SIMTIME_SECOND + length.tv_nsec * SIMTIME_NS
                             : SIMTIME_LIMIT;
    if (!runtime_enter_from_libc(caller)) {
        /* It may be waiting for something real: a thread, a file, a debugger. */
        clock_pass_own_time(duration);
        return LIBC(clock_nanosleep)(CLOCK_MONOTONIC, 0, &length, left);
    }
    command_t command = runtime_command(COMMAND_SLEEP);
    command.duration = duration;
    if (duration > 0)
        runtime_ask(&command, NULL, NULL);
    else
        runtime_poll();
    runtime_leave();
    return 0;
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
        return sleep_for(*request, left, __builtin_return_address(0));
    int64_t ns = clock_read_ns(clock, __builtin_return_address(0));
    struct timespec length = {request->tv_sec - ns / NS_PER_SECOND, request->tv_nsec - ns % NS_PER_SECOND};
    if (length.tv_nsec < 0)
        length = (struct timespec){length.tv_sec - 1, length.tv_nsec + NS_PER_SECOND};
    return length.tv_sec < 0 ? 0 : sleep_for(length, NULL, __builtin_return_address(0));
}

REPLACEMENT int nanosleep(const struct timespec *request, struct timespec *left)
{
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(nanosleep)(request, left);
    return as_result(sleep_for(*request, left, __builtin_return_address(0)));
}

REPLACEMENT int usleep(useconds_t microseconds)
{
    const useconds_t per_second = NS_PER_SECOND / NS_PER_US;
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(usleep)(microseconds);
    struct timespec length = {microseconds / per_second, (long)(microseconds % per_second) * NS_PER_US};
    return as_result(sleep_for(length, NULL, __builtin_return_address(0)));
}

REPLACEMENT unsigned sleep(unsigned seconds)
{
    if (!clock_is_simulated(CLOCK_MONOTONIC))
        return LIBC(sleep)(seconds);
    struct timespec left = {0};
    return sleep_for((struct timespec){.tv_sec = seconds}, &left, __builtin_return_address(0)) ? left.tv_sec : 0;
}

/* A loop that yields is waiting, and so simulated time must pass in it. */
REPLACEMENT int sched_yield(void)
{
    if (runtime_enter_from_libc(__builtin_return_address(0))) {
        runtime_poll();
        runtime_leave();
    }
    return __libc_single_threaded && runtime_is_open() ? 0 : LIBC(sched_yield)();
}
