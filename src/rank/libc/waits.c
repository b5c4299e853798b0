/* libc's waits that have a time limit. deadline.h says what becomes of it. */
#undef _FORTIFY_SOURCE
#include "rank/libc/deadline.h"
#include "rank/runtime/replacement.h"

#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

/* How a function tells why it has returned. */
#define BY_RESULT result
#define BY_ERRNO (result < 0 ? errno : 0)
#define BY_EAGAIN (result < 0 && errno == EAGAIN ? ETIMEDOUT : BY_ERRNO)
#define BY_COUNT (result == 0 ? ETIMEDOUT : BY_ERRNO)
#define BY_C11 (result == thrd_timedout ? ETIMEDOUT : 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define WAIT(begin, call, error, may_repeat) \
    ({ \
        deadline_t deadline = begin; \
        __auto_type result = call; \
        while (may_repeat && (error) == ETIMEDOUT && deadline_extend(&deadline)) \
            result = call; \
        deadline_end(&deadline, error); \
        result; \
    })

/* The parameter `limit` is a reading of that clock. */
#define WAIT_UNTIL(clock, call, error) \
    WAIT(deadline_at(clock, limit, CALLER), (limit = deadline.is_simulated ? &deadline.real : limit, call), error, true)

#define WAIT_FOR(length, call, error) WAIT(deadline_after(length, CALLER), call, error, false)

#define UNTIL(type, name, clock, error, parameters, arguments) \
    REPLACEMENT type(name) parameters \
    { \
        return WAIT_UNTIL(clock, LIBC(name) arguments, error); \
    }

#define FOR(name, length, error, parameters, arguments) \
    REPLACEMENT int(name) parameters \
    { \
        return WAIT_FOR(length, LIBC(name) arguments, error); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIMIT const struct timespec *limit
#define MILLISECONDS ((int64_t)ms * NS_PER_MS)

static int64_t ns_of_timeval(const struct timeval *time)
{
    return time ? ns_of(&(struct timespec){time->tv_sec, 0}) + (int64_t)(int)time->tv_usec * NS_PER_US : 0;
}

/* Fortified programs call these. */
int __poll_chk(struct pollfd *files, nfds_t count, int ms, size_t room);
int __ppoll_chk(struct pollfd *files, nfds_t count, LIMIT, const sigset_t *mask, size_t room);

/* clang-format off */
UNTIL(int, pthread_cond_clockwait, clock, BY_RESULT, (pthread_cond_t *c, pthread_mutex_t *m, clockid_t clock, LIMIT), (c, m, clock, limit))
UNTIL(int, pthread_mutex_timedlock, CLOCK_REALTIME, BY_RESULT, (pthread_mutex_t *m, LIMIT), (m, limit))
UNTIL(int, pthread_mutex_clocklock, clock, BY_RESULT, (pthread_mutex_t *m, clockid_t clock, LIMIT), (m, clock, limit))
UNTIL(int, pthread_rwlock_timedrdlock, CLOCK_REALTIME, BY_RESULT, (pthread_rwlock_t *l, LIMIT), (l, limit))
UNTIL(int, pthread_rwlock_timedwrlock, CLOCK_REALTIME, BY_RESULT, (pthread_rwlock_t *l, LIMIT), (l, limit))
UNTIL(int, pthread_rwlock_clockrdlock, clock, BY_RESULT, (pthread_rwlock_t *l, clockid_t clock, LIMIT), (l, clock, limit))
UNTIL(int, pthread_rwlock_clockwrlock, clock, BY_RESULT, (pthread_rwlock_t *l, clockid_t clock, LIMIT), (l, clock, limit))
UNTIL(int, pthread_timedjoin_np, CLOCK_REALTIME, BY_RESULT, (pthread_t t, void **value, LIMIT), (t, value, limit))
UNTIL(int, pthread_clockjoin_np, clock, BY_RESULT, (pthread_t t, void **value, clockid_t clock, LIMIT), (t, value, clock, limit))
UNTIL(int, sem_timedwait, CLOCK_REALTIME, BY_ERRNO, (sem_t *s, LIMIT), (s, limit))
UNTIL(int, sem_clockwait, clock, BY_ERRNO, (sem_t *s, clockid_t clock, LIMIT), (s, clock, limit))
UNTIL(int, cnd_timedwait, CLOCK_REALTIME, BY_C11, (cnd_t *c, mtx_t *m, LIMIT), (c, m, limit))
UNTIL(int, mtx_timedlock, CLOCK_REALTIME, BY_C11, (mtx_t *m, LIMIT), (m, limit))
UNTIL(int, mq_timedsend, CLOCK_REALTIME, BY_ERRNO, (mqd_t q, const char *data, size_t n, unsigned priority, LIMIT), (q, data, n, priority, limit))
UNTIL(ssize_t, mq_timedreceive, CLOCK_REALTIME, BY_ERRNO, (mqd_t q, char *data, size_t n, unsigned *priority, LIMIT), (q, data, n, priority, limit))

FOR(poll, MILLISECONDS, BY_COUNT, (struct pollfd *files, nfds_t n, int ms), (files, n, ms))
FOR(__poll_chk, MILLISECONDS, BY_COUNT, (struct pollfd *files, nfds_t n, int ms, size_t room), (files, n, ms, room))
FOR(ppoll, ns_of(limit), BY_COUNT, (struct pollfd *files, nfds_t n, LIMIT, const sigset_t *mask), (files, n, limit, mask))
FOR(__ppoll_chk, ns_of(limit), BY_COUNT, (struct pollfd *files, nfds_t n, LIMIT, const sigset_t *mask, size_t room), (files, n, limit, mask, room))
FOR(select, ns_of_timeval(limit), BY_COUNT, (int n, fd_set *r, fd_set *w, fd_set *e, struct timeval *limit), (n, r, w, e, limit))
FOR(pselect, ns_of(limit), BY_COUNT, (int n, fd_set *r, fd_set *w, fd_set *e, LIMIT, const sigset_t *mask), (n, r, w, e, limit, mask))
FOR(epoll_wait, MILLISECONDS, BY_COUNT, (int set, struct epoll_event *events, int n, int ms), (set, events, n, ms))
FOR(epoll_pwait, MILLISECONDS, BY_COUNT, (int set, struct epoll_event *events, int n, int ms, const sigset_t *mask), (set, events, n, ms, mask))
#if __GLIBC_PREREQ(2, 35)
FOR(epoll_pwait2, ns_of(limit), BY_COUNT, (int set, struct epoll_event *events, int n, LIMIT, const sigset_t *mask), (set, events, n, limit, mask))
#endif
FOR(semtimedop, ns_of(limit), BY_EAGAIN, (int set, struct sembuf *steps, size_t n, LIMIT), (set, steps, n, limit))
/* clang-format on */

/* libc has two versions of this function, for different types of condition, and dlsym may give the older. So it goes
 * through clockwait. No call tells a condition's clock, which glibc keeps in this bit. */
REPLACEMENT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, LIMIT)
{
    clockid_t clock =
        __atomic_load_n(&condition->__data.__wrefs, __ATOMIC_RELAXED) & 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return WAIT_UNTIL(clock, LIBC(pthread_cond_clockwait)(condition, mutex, clock, limit), BY_RESULT);
}

REPLACEMENT int sigtimedwait(const sigset_t *signals, siginfo_t *info, LIMIT)
{
    int signal = WAIT_FOR(ns_of(limit), LIBC(sigtimedwait)(signals, info, limit), BY_EAGAIN);
    if (signal > 0)
        timers_after_signal(CALLER);
    return signal;
}

/* The libraries of C++ and Rust wait on futexes through this, and some builds of libstdc++ read the clock through it.
 * Like libc's, it takes six arguments however many were given, which the sanitizer would object to. */
REPLACEMENT __attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long);
    LIMIT = va_arg(list, const struct timespec *);
    long e = va_arg(list, long), f = va_arg(list, long);
    va_end(list);
    if (number == SYS_clock_gettime && b && clock_is_simulated((clockid_t)a))
        return clock_gettime((clockid_t)a, (struct timespec *)b);

    int operation = number == SYS_futex ? (int)b & FUTEX_CMD_MASK : -1;
    clockid_t clock = (b & FUTEX_CLOCK_REALTIME) || operation == FUTEX_LOCK_PI ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    switch (operation) {
    case FUTEX_WAIT:
        return WAIT_FOR(ns_of(limit), LIBC(syscall)(number, a, b, c, limit, e, f), BY_ERRNO);
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI:
#ifdef FUTEX_LOCK_PI2
    case FUTEX_LOCK_PI2:
#endif
        return WAIT_UNTIL(clock, LIBC(syscall)(number, a, b, c, limit, e, f), BY_ERRNO);
    default:
        return LIBC(syscall)(number, a, b, c, limit, e, f);
    }
}
