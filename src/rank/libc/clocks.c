/* The thread that calls MPI reads the rank's clock, and its sleeps are the rank's. Any other thread, and the process
 * before MPI_Init and after MPI_Finalize, has no part in the simulation. It gets a clock of its own that is never
 * behind the rank's, and that always advances, so that loops on it end. */
#include "rank/libc/clocks.h"

#include "rank/runtime/call.h"
#include "rank/runtime/polls.h"
#include "rank/runtime/process.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/stopwatch.h"

#include <errno.h>
#include <sched.h>
#include <sys/single_threaded.h>
#include <sys/time.h>

enum { NS_PER_SECOND = 1000000000, NS_PER_US = 1000 };

static bool opened_late;
static int64_t realtime_origin_ns, monotonic_origin_ns; /* if it was */
static simtime_t before_init;

static _Thread_local simtime_t own_time;
static _Thread_local int64_t own_cpu_ns;

static bool is_simulated(clockid_t clock)
{
    return process.channel && (process.links_mpi || opened_late) && clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID &&
           clock != CLOCK_THREAD_CPUTIME_ID;
}

void clocks_open(void)
{
    before_init = own_time;
    realtime_origin_ns = stopwatch_read(CLOCK_REALTIME);
    monotonic_origin_ns = stopwatch_read(CLOCK_MONOTONIC);
    opened_late = !process.links_mpi;
}

static int64_t origin_ns(clockid_t clock)
{
    const int64_t uptime_ns = INT64_C(1000) * NS_PER_SECOND;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return opened_late ? realtime_origin_ns : process.roster->epoch_ns;
    return opened_late ? monotonic_origin_ns : uptime_ns;
}

static simtime_t advance_own_time(simtime_t time)
{
    if (process.roster->measures && runtime_is_open()) {
        int64_t cpu_ns = stopwatch_read(CLOCK_THREAD_CPUTIME_ID);
        time += own_cpu_ns ? (simtime_t)((double)(cpu_ns - own_cpu_ns) * SIMTIME_NS * process.channel->slowness) : 0;
        own_cpu_ns = cpu_ns;
    }
    simtime_t of_rank = before_init + polls_last_time();
    return own_time = own_time + time > of_rank ? own_time + time : of_rank;
}

static int64_t read_ns(clockid_t clock, void *caller)
{
    simtime_t time;
    if (runtime_enter_from_libc(caller)) {
        time = before_init + polls_read_clock();
        runtime_leave();
    } else {
        time = advance_own_time(process.roster->poll);
    }
    return origin_ns(clock) + time / SIMTIME_NS;
}

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!is_simulated(clock))
        return LIBC(clock_gettime)(clock, now);
    int64_t ns = read_ns(clock, __builtin_return_address(0));
    *now = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}

REPLACEMENT int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int result = LIBC(gettimeofday)(now, zone);
    if (is_simulated(CLOCK_REALTIME)) {
        int64_t ns = read_ns(CLOCK_REALTIME, __builtin_return_address(0));
        *now = (struct timeval){ns / NS_PER_SECOND, ns % NS_PER_SECOND / NS_PER_US};
    }
    return result;
}

REPLACEMENT time_t time(time_t *now)
{
    if (!is_simulated(CLOCK_REALTIME))
        return LIBC(time)(now);
    time_t seconds = read_ns(CLOCK_REALTIME, __builtin_return_address(0)) / NS_PER_SECOND;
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
        advance_own_time(0);
        own_time += duration;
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
    if (!is_simulated(clock))
        return LIBC(clock_nanosleep)(clock, flags, request, left);
    if (!(flags & TIMER_ABSTIME))
        return sleep_for(*request, left, __builtin_return_address(0));
    int64_t ns = read_ns(clock, __builtin_return_address(0));
    struct timespec length = {request->tv_sec - ns / NS_PER_SECOND, request->tv_nsec - ns % NS_PER_SECOND};
    if (length.tv_nsec < 0)
        length = (struct timespec){length.tv_sec - 1, length.tv_nsec + NS_PER_SECOND};
    return length.tv_sec < 0 ? 0 : sleep_for(length, NULL, __builtin_return_address(0));
}

REPLACEMENT int nanosleep(const struct timespec *request, struct timespec *left)
{
    if (!is_simulated(CLOCK_MONOTONIC))
        return LIBC(nanosleep)(request, left);
    return as_result(sleep_for(*request, left, __builtin_return_address(0)));
}

REPLACEMENT int usleep(useconds_t microseconds)
{
    const useconds_t per_second = NS_PER_SECOND / NS_PER_US;
    if (!is_simulated(CLOCK_MONOTONIC))
        return LIBC(usleep)(microseconds);
    struct timespec length = {microseconds / per_second, (long)(microseconds % per_second) * NS_PER_US};
    return as_result(sleep_for(length, NULL, __builtin_return_address(0)));
}

REPLACEMENT unsigned sleep(unsigned seconds)
{
    if (!is_simulated(CLOCK_MONOTONIC))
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
