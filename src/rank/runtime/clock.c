#include "rank/runtime/siblings.h"
#include "rank/runtime/state.h"

#include <unistd.h>

static _Thread_local simtime_t own_time;
static _Thread_local int64_t own_cpu_ns;

bool clock_is_simulated(clockid_t clock)
{
    return runtime->channel && (runtime->links_mpi || runtime->clock.opened_late) && clock >= 0 &&
           clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

/* The engine holds and probes only the first thread. It may do so between the two readings. */
int64_t clock_read_cpu(clockid_t clock)
{
    static _Thread_local int64_t latest[2];
    static _Thread_local pid_t own, first;
    if (!own) {
        own = gettid();
        first = getpid();
    }
    bool is_process = clock == CLOCK_PROCESS_CPUTIME_ID;
    int64_t ns = stopwatch_read(clock);
    ns -= runtime->channel && (is_process || own == first) ? runtime->channel->excused_ns : 0;
    return latest[is_process] = ns > latest[is_process] ? ns : latest[is_process];
}

void clock_open(void)
{
    runtime->clock.before_init = runtime->clock.without_rank;
    runtime->clock.realtime_origin_ns = stopwatch_read(CLOCK_REALTIME);
    runtime->clock.monotonic_origin_ns = stopwatch_read(CLOCK_MONOTONIC);
    runtime->clock.opened_late = !runtime->links_mpi;
}

int64_t clock_origin_ns(clockid_t clock)
{
    const int64_t uptime_ns = INT64_C(1000) * NS_PER_SECOND;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return runtime->clock.opened_late ? runtime->clock.realtime_origin_ns : runtime->roster->epoch_ns;
    return runtime->clock.opened_late ? runtime->clock.monotonic_origin_ns : uptime_ns;
}

static simtime_t later(simtime_t one, simtime_t other)
{
    return one > other ? one : other;
}

static simtime_t from_ns(int64_t ns)
{
    return ns < SIMTIME_LIMIT / SIMTIME_NS ? ns * SIMTIME_NS : SIMTIME_LIMIT;
}

static simtime_t advance_own_time(simtime_t by, simtime_t at_least)
{
    if (runtime->measures && runtime_is_open()) {
        int64_t cpu_ns = stopwatch_read(CLOCK_THREAD_CPUTIME_ID);
        by += own_cpu_ns ? (simtime_t)((double)(cpu_ns - own_cpu_ns) * SIMTIME_NS * runtime->channel->slowness) : 0;
        own_cpu_ns = cpu_ns;
    }
    simtime_t shared = runtime->clock.without_rank;
    own_time = later(later(own_time + by, at_least), later(shared, runtime->clock.before_init + polls_last_time()));
    while (!runtime_is_open() && shared < own_time &&
           !atomic_compare_exchange_weak(&runtime->clock.without_rank, &shared, own_time))
        ;
    return own_time;
}

int64_t clock_read(void *caller)
{
    if (!runtime_enter_from_libc(caller))
        return advance_own_time(runtime->roster->poll_costs.poll, 0) / SIMTIME_NS;
    simtime_t time = runtime->clock.before_init + polls_read_clock();
    runtime_leave();
    return time / SIMTIME_NS;
}

int64_t clock_peek(void *caller)
{
    if (runtime->measures)
        return clock_read(caller);
    if (!runtime_enter_from_libc(caller))
        return advance_own_time(0, 0) / SIMTIME_NS;
    runtime_catch_up();
    simtime_t time = runtime->clock.before_init + polls_last_time();
    runtime_leave();
    return time / SIMTIME_NS;
}

void clock_announce_limit(int64_t time)
{
    if (runtime->threads)
        sibling_announce_limit(time ? later(from_ns(time) - runtime->clock.before_init, 1) : 0);
}

static void ask_to_sleep(simtime_t duration)
{
    command_t command = runtime_command(COMMAND_SLEEP);
    command.duration = duration;
    runtime_ask(&command, NULL, NULL);
}

bool clock_sleep_rank(int64_t length, void *caller)
{
    if (!runtime_enter_to_pass_time(caller))
        return false;
    if (length > 0)
        ask_to_sleep(from_ns(length));
    else
        runtime_poll();
    runtime_leave();
    return true;
}

void clock_advance_to(int64_t time, void *caller)
{
    if (!runtime_enter_from_libc(caller)) {
        advance_own_time(0, from_ns(time));
        return;
    }
    /* This charges what the rank's other threads have computed meanwhile, which must not count twice. */
    simtime_t left = from_ns(time) - runtime->clock.before_init - polls_read_clock();
    if (left > 0)
        ask_to_sleep(left);
    runtime_leave();
}
