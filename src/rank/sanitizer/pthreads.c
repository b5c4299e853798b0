/* How POSIX and C11 threads meet. An object in a shared window may also order ranks. */
#include "rank/sanitizer/accesses.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/single_threaded.h>
#include <threads.h>

static bool counts(const volatile void *object)
{
    return taker && !taker->is_library((const void *)object);
}

static void release(uintptr_t pc, const volatile void *object)
{
    if (counts(object) && taker->watch((uintptr_t)object, 1) == WATCHED_AS_WINDOW)
        accesses_add_signal(pc, object, 1);
    if (counts(object) && !__libc_single_threaded)
        thread_release((const void *)object);
}

static void acquire(uintptr_t pc, const volatile void *object)
{
    int error = errno;
    if (counts(object) && taker->watch((uintptr_t)object, 1) == WATCHED_AS_WINDOW)
        accesses_add(pc, object, 1, TOUCH_ATOMIC_LOAD, 1);
    if (counts(object) && !__libc_single_threaded)
        thread_acquire((const void *)object);
    errno = error;
}

typedef struct {
    void *(*function)(void *argument);
    void *argument;
} start_t;

static void *begin_thread(void *argument)
{
    start_t start = *(start_t *)argument;
    thread_adopt(argument)->is_busy = true;
    free(argument);
    self->is_busy = false;
    return start.function(start.argument);
}

REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                               void *argument)
{
    if (!taker)
        return LIBC(pthread_create)(thread, attributes, function, argument);
    start_t *start = checked(malloc(sizeof *start));
    *start = (start_t){function, argument};
    thread_release(start);
    int error = LIBC(pthread_create)(thread, attributes, begin_thread, start);
    if (error)
        free(start);
    return error;
}

/* Such a thread comes after all that is noted when it first shows. */
REPLACEMENT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    thread_release(thread);
    return LIBC(thrd_create)(thread, function, argument);
}

static THREAD_LOCAL struct {
    pthread_once_t *object;
    void (*function)(void);
} once;

static void run_once(void)
{
    pthread_once_t *object = once.object;
    once.function();
    release(CALLER, object);
}

REPLACEMENT int pthread_once(pthread_once_t *object, void (*function)(void))
{
    once.object = object;
    once.function = function;
    int error = LIBC(pthread_once)(object, run_once);
    acquire(CALLER, object);
    return error;
}

REPLACEMENT void call_once(once_flag *object, void (*function)(void))
{
    pthread_once((pthread_once_t *)object, function);
}

/* C++ guards a function's static variable by these, and by an atomic load of the guard. */
HOOK(int, __cxa_guard_acquire, void *guard)
{
    int must_initialize = VERSIONED(__cxa_guard_acquire, NULL)(guard);
    acquire(CALLER, guard);
    return must_initialize;
}

HOOK(void, __cxa_guard_release, void *guard)
{
    release(CALLER, guard);
    VERSIONED(__cxa_guard_release, NULL)(guard);
}

/* All of these return 0 when they succeed. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define TAKES(name, parameters, arguments) \
    REPLACEMENT int(name) parameters \
    { \
        int result = VERSIONED(name, NULL) arguments; \
        if (result == 0) \
            acquire(CALLER, (const volatile void *)object); \
        return result; \
    }

#define GIVES(name, parameter) \
    REPLACEMENT int(name)(parameter) \
    { \
        release(CALLER, object); \
        return VERSIONED(name, NULL)(object); \
    }

/* A wait for a condition gives up its mutex, and has it again however it ends. */
#define WAITS(name, version, parameters, arguments) \
    REPLACEMENT int(name) parameters \
    { \
        release(CALLER, object); \
        int result = VERSIONED(name, version) arguments; \
        acquire(CALLER, object); \
        return result; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIMIT const struct timespec *limit

/* clang-format off */
TAKES(pthread_join, (pthread_t object, void **value), (object, value))
TAKES(pthread_tryjoin_np, (pthread_t object, void **value), (object, value))
TAKES(pthread_timedjoin_np, (pthread_t object, void **value, LIMIT), (object, value, limit))
TAKES(pthread_clockjoin_np, (pthread_t object, void **value, clockid_t clock, LIMIT), (object, value, clock, limit))
TAKES(thrd_join, (thrd_t object, int *value), (object, value))

TAKES(pthread_mutex_lock, (pthread_mutex_t *object), (object))
TAKES(pthread_mutex_trylock, (pthread_mutex_t *object), (object))
TAKES(pthread_mutex_timedlock, (pthread_mutex_t *object, LIMIT), (object, limit))
TAKES(pthread_mutex_clocklock, (pthread_mutex_t *object, clockid_t clock, LIMIT), (object, clock, limit))
GIVES(pthread_mutex_unlock, pthread_mutex_t *object)
TAKES(mtx_lock, (mtx_t *object), (object))
TAKES(mtx_trylock, (mtx_t *object), (object))
TAKES(mtx_timedlock, (mtx_t *object, LIMIT), (object, limit))
GIVES(mtx_unlock, mtx_t *object)
TAKES(pthread_spin_lock, (pthread_spinlock_t *object), (object))
TAKES(pthread_spin_trylock, (pthread_spinlock_t *object), (object))
GIVES(pthread_spin_unlock, pthread_spinlock_t *object)

TAKES(pthread_rwlock_rdlock, (pthread_rwlock_t *object), (object))
TAKES(pthread_rwlock_wrlock, (pthread_rwlock_t *object), (object))
TAKES(pthread_rwlock_tryrdlock, (pthread_rwlock_t *object), (object))
TAKES(pthread_rwlock_trywrlock, (pthread_rwlock_t *object), (object))
TAKES(pthread_rwlock_timedrdlock, (pthread_rwlock_t *object, LIMIT), (object, limit))
TAKES(pthread_rwlock_timedwrlock, (pthread_rwlock_t *object, LIMIT), (object, limit))
TAKES(pthread_rwlock_clockrdlock, (pthread_rwlock_t *object, clockid_t clock, LIMIT), (object, clock, limit))
TAKES(pthread_rwlock_clockwrlock, (pthread_rwlock_t *object, clockid_t clock, LIMIT), (object, clock, limit))
GIVES(pthread_rwlock_unlock, pthread_rwlock_t *object)

TAKES(sem_wait, (sem_t *object), (object))
TAKES(sem_trywait, (sem_t *object), (object))
TAKES(sem_timedwait, (sem_t *object, LIMIT), (object, limit))
TAKES(sem_clockwait, (sem_t *object, clockid_t clock, LIMIT), (object, clock, limit))
GIVES(sem_post, sem_t *object)

WAITS(pthread_cond_wait, "GLIBC_2.3.2", (pthread_cond_t *condition, pthread_mutex_t *object), (condition, object))
WAITS(pthread_cond_clockwait, NULL, (pthread_cond_t *condition, pthread_mutex_t *object, clockid_t clock, LIMIT), (condition, object, clock, limit))
WAITS(cnd_wait, NULL, (cnd_t *condition, mtx_t *object), (condition, object))
WAITS(cnd_timedwait, NULL, (cnd_t *condition, mtx_t *object, LIMIT), (condition, object, limit))
WAITS(pthread_barrier_wait, NULL, (pthread_barrier_t *object), (object))
/* clang-format on */
