#include "rank/runtime/state.h"

static _Thread_local simtime_t own_time;
static _Thread_local int64_t own_cpu_ns;

bool clock_is_simulated(clockid_t clock)
{
    return runtime->channel && (runtime->links_mpi || runtime->clock.opened_late) && clock >= 0 &&
           clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

void clock_open(void)
{
    runtime->clock.before_init = own_time;
    runtime->clock.realtime_origin_ns = stopwatch_read(CLOCK_REALTIME);
    runtime->clock.monotonic_origin_ns = stopwatch_read(CLOCK_MONOTONIC);
    runtime->clock.opened_late = !runtime->links_mpi;
}

static int64_t origin_ns(clockid_t clock)
{
    const int64_t uptime_ns = INT64_C(1000) * NS_PER_SECOND;
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return runtime->clock.opened_late ? runtime->clock.realtime_origin_ns : runtime->roster->epoch_ns;
    return runtime->clock.opened_late ? runtime->clock.monotonic_origin_ns : uptime_ns;
}

static simtime_t advance_own_time(simtime_t time)
{
    if (runtime->measures && runtime_is_open()) {
        int64_t cpu_ns = stopwatch_read(CLOCK_THREAD_CPUTIME_ID);
        time += own_cpu_ns ? (simtime_t)((double)(cpu_ns - own_cpu_ns) * SIMTIME_NS * runtime->channel->slowness) : 0;
        own_cpu_ns = cpu_ns;
    }
    simtime_t of_rank = runtime->clock.before_init + polls_last_time();
    return own_time = own_time + time > of_rank ? own_time + time : of_rank;
}

int64_t clock_read_ns(clockid_t clock, void *caller)
{
    simtime_t time;
    if (runtime_enter_from_libc(caller)) {
        time = runtime->clock.before_init + polls_read_clock();
        runtime_leave();
    } else {
        time = advance_own_time(runtime->roster->poll_costs.poll);
    }
    return origin_ns(clock) + time / SIMTIME_NS;
}

void clock_pass_own_time(simtime_t duration)
{
    advance_own_time(0);
    own_time += duration;
}
