/* A timer that is set to an absolute time runs for real, for as long as that time is ahead of the thread's clock. The
 * thread that learns of its first expiry, by reading its file or by waiting for a signal, has timed out. */
#undef _FORTIFY_SOURCE
#include "rank/libc/deadline.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/stopwatch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Before glibc 2.36, dlsym gives the oldest version, which has another timer_t. */
#define LIBC_TIMER(name) \
    ({ \
        static __typeof__(name) *hidden; \
        hidden ? hidden : (hidden = (__typeof__(name) *)dlvsym(RTLD_NEXT, #name, "GLIBC_2.34")); \
    })

/* The latest timers of each kind. One that is pushed out still expires in time, but moves no clock. */
enum { REMEMBERED = 31 };
typedef struct {
    _Atomic bool is_set;
    uintptr_t timer;
    deadline_t deadline;
} armed_t;
static armed_t files[REMEMBERED], signals[REMEMBERED];

static armed_t *forget(armed_t *table, uintptr_t timer)
{
    armed_t *armed = &table[timer % REMEMBERED];
    if (armed->timer == timer)
        armed->is_set = false;
    return armed;
}

static void end_if_expired(armed_t *armed, void *caller)
{
    if (!armed->is_set || stopwatch_read(armed->deadline.clock) < ns_of(&armed->deadline.real))
        return;
    deadline_t deadline = armed->deadline;
    deadline.caller = caller;
    armed->is_set = false;
    deadline_end(&deadline, ETIMEDOUT);
}

/* No call tells a timer's clock. But what is left of a time far away tells what that clock reads. */
static const struct itimerspec far_away = {.it_value.tv_sec = INT64_C(1) << 32};

static clockid_t clock_of(const struct itimerspec *left)
{
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC,          CLOCK_BOOTTIME,
                                       CLOCK_TAI,      CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID};
    int64_t reading = ns_of(&far_away.it_value) - ns_of(&left->it_value);
    clockid_t nearest = clocks[0];
    for (size_t i = 1; i < sizeof clocks / sizeof *clocks; i++)
        if (llabs(stopwatch_read(clocks[i]) - reading) < llabs(stopwatch_read(nearest) - reading))
            nearest = clocks[i];
    return nearest;
}

#define SETTIME(name, type, table, absolute, set, get) \
    REPLACEMENT int(name)(type timer, int flags, const struct itimerspec *value, struct itimerspec *old) \
    { \
        armed_t *armed = forget(table, (uintptr_t)timer); \
        if (!(flags & (absolute)) || !clock_is_simulated(CLOCK_MONOTONIC) || !value || !ns_of(&value->it_value) || \
            !timespec_is_valid(&value->it_interval)) \
            return set(timer, flags, value, old); \
        struct itimerspec real = *value, left; \
        if (set(timer, flags, &far_away, old) != 0 || get(timer, &left) != 0) \
            return -1; \
        deadline_t deadline = deadline_at(clock_of(&left), &real.it_value, CALLER); \
        *armed = (armed_t){deadline.is_simulated, (uintptr_t)timer, deadline}; \
        real.it_value = deadline.real; \
        return set(timer, flags, &real, NULL); \
    }

SETTIME(timerfd_settime, int, files, TFD_TIMER_ABSTIME, LIBC(timerfd_settime), timerfd_gettime)
SETTIME(timer_settime, timer_t, signals, TIMER_ABSTIME, LIBC_TIMER(timer_settime), timer_gettime)

REPLACEMENT int timer_delete(timer_t timer)
{
    forget(signals, (uintptr_t)timer);
    return LIBC_TIMER(timer_delete)(timer);
}

REPLACEMENT ssize_t read(int file, void *data, size_t bytes)
{
    ssize_t result = LIBC(read)(file, data, bytes);
    armed_t *armed = &files[(uintptr_t)file % REMEMBERED];
    if (result == sizeof(uint64_t) && armed->is_set && armed->timer == (uintptr_t)file) {
        /* The number may belong to another file by now. */
        if (timerfd_gettime(file, &(struct itimerspec){0}) == 0)
            end_if_expired(armed, CALLER);
    }
    return result;
}

void timers_after_signal(void *caller)
{
    for (int i = 0; i < REMEMBERED; i++)
        end_if_expired(&signals[i], caller);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define AWAITS_SIGNAL(name, parameters, arguments) \
    REPLACEMENT int(name) parameters \
    { \
        int result = LIBC(name) arguments; \
        timers_after_signal(CALLER); \
        return result; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

AWAITS_SIGNAL(sigwait, (const sigset_t *set, int *signal), (set, signal))
AWAITS_SIGNAL(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
AWAITS_SIGNAL(sigsuspend, (const sigset_t *mask), (mask))
AWAITS_SIGNAL(pause, (void), ())
