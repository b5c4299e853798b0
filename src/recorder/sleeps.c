/* A sleep takes no CPU time, so it is noted by itself: for as long as the program asked, unless it woke early. */
#include "recorder/wrap.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static simtime_t time_of(const struct timespec *time)
{
    return simtime_from_seconds((double)time->tv_sec + (double)time->tv_nsec * 1e-9);
}

static void end_sleep(simtime_t began, simtime_t asked)
{
    int program_errno = errno;
    simtime_t slept = call_clock() - began;
    entry_t entry = entry_of(COMMAND_SLEEP);
    entry.command.duration = slept < asked ? slept : asked;
    if (entry.command.duration > 0)
        call_note(&entry);
    call_leave();
    errno = program_errno;
}

#define SLEEP(type, name, parameters, arguments, asked) \
    EXPORT type name parameters \
    { \
        FIND_REAL(name); \
        if (!call_is_between() || !call_enter(CALL_NONE, __builtin_return_address(0))) \
            return real arguments; \
        simtime_t duration = asked, began = call_clock(); \
        type result = real arguments; \
        end_sleep(began, duration); \
        return result; \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
SLEEP(unsigned, sleep, (unsigned seconds), (seconds), simtime_from_seconds(seconds))
SLEEP(int, usleep, (useconds_t microseconds), (microseconds), (SIMTIME_US * microseconds))
SLEEP(int, nanosleep, (const struct timespec *time, struct timespec *rest), (time, rest), time ? time_of(time) : 0)
SLEEP(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *rest),
      (clock, flags, time, rest), time && !(flags & TIMER_ABSTIME) ? time_of(time) : SIMTIME_LIMIT)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
