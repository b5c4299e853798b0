/* A wait with a time limit. The program states the limit in simulated time, but what it waits for is real: a thread, a
 * file, a signal. So the wait is made for real, for as long as the limit is ahead of the thread's clock, and the clock
 * is moved afterwards:
 *
 *   timed out     to the deadline
 *   interrupted   by the real time that it took, since signals come in real time
 *   woken         as far as another thread has slept meanwhile, and otherwise not at all
 *
 * Real time is not charged to a wait that is woken, because it holds this machine's load and the computation of other
 * threads, which is counted already or is not to count.
 *
 * Where computation is measured, a wait is not over until the threads that compute beside it have had that much CPU
 * time. On a loaded machine that takes longer than the wait. */
#ifndef RMASIM_RANK_LIBC_DEADLINE_H
#define RMASIM_RANK_LIBC_DEADLINE_H

#include "rank/runtime/clock.h"

#define CALLER __builtin_return_address(0)

enum { NS_PER_US = 1000, NS_PER_MS = 1000000 };

/* Times and lengths are in nanoseconds. */
typedef struct {
    void *caller;
    clockid_t clock;
    int64_t due;          /* on that clock, as the program sees it; 0 if the wait has no limit that concerns us */
    struct timespec real; /* the same for libc and the kernel */
    bool is_simulated;    /* and only then is the rest filled in */
    int64_t start, real_start, cpu_start, slept_before;
} deadline_t;

static inline bool timespec_is_valid(const struct timespec *time)
{
    return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < NS_PER_SECOND;
}

/* 0 if it is not valid. Programs write "never" as the largest time, so this stops where two still add up. */
static inline int64_t ns_of(const struct timespec *time)
{
    const int64_t most = INT64_MAX / 2;
    if (!timespec_is_valid(time))
        return 0;
    return time->tv_sec < most / NS_PER_SECOND ? time->tv_sec * NS_PER_SECOND + time->tv_nsec : most;
}

static inline struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
}

/* A reading that the program gets, in steps of `resolution`, and may make a deadline from. */
int64_t deadline_read_clock(clockid_t clock, int64_t resolution, void *caller);

/* These begin a wait. A limit that is missing or not valid is left for libc to judge. */
deadline_t deadline_at(clockid_t clock, const struct timespec *limit, void *caller);
deadline_t deadline_after(int64_t length, void *caller);

/* For a wait that has timed out: whether to wait again, until a new `real`, because other threads are behind. */
bool deadline_extend(deadline_t *deadline);

/* Whether other threads compute meanwhile, so that a sleep must be made for real. */
bool deadline_has_company(void);

/* Makes a sleep for real, as clock_nanosleep does. That of the rank ends once its other threads have nothing to do. */
int deadline_sleep(int64_t length, struct timespec *left);

/* For each sleep that took no real time. */
void deadline_skipped_sleep(void);

/* `error` is ETIMEDOUT, EINTR, or any other value for a wait that was woken or failed. It keeps errno. */
void deadline_end(const deadline_t *deadline, int error);

/* For a thread that has waited for a signal, which may have been a timer's. It keeps errno. */
void timers_after_signal(void *caller);

#endif
