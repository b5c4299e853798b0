/* How the threads of GCC's OpenMP library meet. That library is not instrumented, and waits on futexes of its own.
 *
 * A task counts as work of the thread that runs it, so a buffer for each thread is no race. */
#include "rank/sanitizer/thread.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

#define OPENMP(name) VERSIONED(name, NULL)

/* Of GCC's gomp-constants.h. */
enum { TASK_DEPENDS = 1 << 3, TASK_HAS_NO_GROUP = 1 << 11, TASK_DETACHES = 1 << 13 };

/* These are only addresses to release. A thread may be one barrier ahead of another, so there are two of those. */
typedef struct {
    char start, end, order, copy, barrier[2], tasks[2];
} team_t;

typedef struct {
    char children, dependent_children;
} family_t;

typedef struct {
    const team_t *team;
    const family_t *family; /* of the current task */
    int phase;
} place_t;

static THREAD_LOCAL place_t place;

/* Outside any parallel region. */
static team_t first_team;
static family_t first_family;
static char critical, atomic, fulfilled;

static place_t *here(void)
{
    if (!place.team)
        place = (place_t){&first_team, &first_family, 0};
    return &place;
}

static void acquire_tasks(const char *tasks)
{
    thread_acquire(tasks);
    thread_acquire(&fulfilled);
}

typedef void body_t(void *data);

typedef struct {
    void *reductions; /* the library takes the first word of the data for that */
    body_t *body;
    void *data;
    pthread_t master;
    team_t team;
} region_t;

static void run_region(void *argument)
{
    const region_t *region = argument;
    place_t outer = place;
    family_t family;
    place = (place_t){&region->team, &family, 0};
    thread_acquire(&region->team.start);
    region->body(region->data);
    thread_release(&region->team.end);
    if (!pthread_equal(pthread_self(), region->master))
        thread_rest();
    place = outer;
}

static void join_region(const region_t *region)
{
    thread_acquire(&region->team.end);
    acquire_tasks(&region->team.tasks[0]);
    acquire_tasks(&region->team.tasks[1]);
}

#define UNWRAP(...) __VA_ARGS__

#define PARALLEL(name, parameters, arguments) \
    HOOK(void, GOMP_parallel##name, body_t *body, void *data, unsigned threads, UNWRAP parameters, unsigned flags) \
    { \
        region_t region = {.body = body, .data = data, .master = pthread_self()}; \
        thread_release(&region.team.start); \
        OPENMP(GOMP_parallel##name)(run_region, &region, threads, UNWRAP arguments, flags); \
        join_region(&region); \
    }

#define CHUNKED_LOOP(name) \
    PARALLEL(_loop_##name, (long start, long end, long step, long chunk), (start, end, step, chunk))
#define RUNTIME_LOOP(name) PARALLEL(_loop_##name, (long start, long end, long step), (start, end, step))

PARALLEL(_sections, (unsigned count), (count))
CHUNKED_LOOP(static)
CHUNKED_LOOP(dynamic)
CHUNKED_LOOP(guided)
CHUNKED_LOOP(nonmonotonic_dynamic)
CHUNKED_LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

HOOK(void, GOMP_parallel, body_t *body, void *data, unsigned threads, unsigned flags)
{
    region_t region = {.body = body, .data = data, .master = pthread_self()};
    thread_release(&region.team.start);
    OPENMP(GOMP_parallel)(run_region, &region, threads, flags);
    join_region(&region);
}

HOOK(unsigned, GOMP_parallel_reductions, body_t *body, void *data, unsigned threads, unsigned flags)
{
    region_t region = {*(void **)data, body, data, .master = pthread_self()};
    thread_release(&region.team.start);
    unsigned count = OPENMP(GOMP_parallel_reductions)(run_region, &region, threads, flags);
    join_region(&region);
    return count;
}

static void enter_barrier(void)
{
    thread_release(&here()->team->barrier[here()->phase]);
}

static void leave_barrier(void)
{
    thread_acquire(&place.team->barrier[place.phase]);
    acquire_tasks(&place.team->tasks[place.phase]);
    place.phase = !place.phase;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements */
#define AROUND(name, version, parameters, arguments, before, after) \
    HOOK(void, name, UNWRAP parameters) \
    { \
        before; \
        VERSIONED(name, version) arguments; \
        after; \
    }

#define CANCELLABLE_BARRIER(name) \
    HOOK(bool, name, void) \
    { \
        enter_barrier(); \
        bool is_cancelled = OPENMP(name)(); \
        leave_barrier(); \
        return is_cancelled; \
    }

/* Fortran's names end in an underscore. */
#define LOCK(kind, ending) \
    AROUND(omp_set_##kind##ending, "OMP_3.0", (void *lock), (lock), , thread_acquire(lock)) \
    AROUND(omp_unset_##kind##ending, "OMP_3.0", (void *lock), (lock), thread_release(lock), ) \
    HOOK(int, omp_test_##kind##ending, void *lock) \
    { \
        int depth = VERSIONED(omp_test_##kind##ending, "OMP_3.0")(lock); \
        if (depth) \
            thread_acquire(lock); \
        return depth; \
    }

/* It has an argument for each loop of the nest. */
#define DOACROSS_WAIT(name) \
    HOOK(void, name, long first, ...) \
    { \
        va_list list; \
        long more[7]; \
        va_start(list, first); \
        for (size_t i = 0; i < sizeof more / sizeof *more; i++) \
            more[i] = va_arg(list, long); \
        va_end(list); \
        OPENMP(name)(first, more[0], more[1], more[2], more[3], more[4], more[5], more[6]); \
        thread_acquire(&here()->team->order); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
AROUND(GOMP_barrier, NULL, (void), (), enter_barrier(), leave_barrier())
AROUND(GOMP_loop_end, NULL, (void), (), enter_barrier(), leave_barrier())
AROUND(GOMP_sections_end, NULL, (void), (), enter_barrier(), leave_barrier())
AROUND(GOMP_workshare_task_reduction_unregister, NULL, (bool is_cancelled), (is_cancelled), enter_barrier(), leave_barrier())
CANCELLABLE_BARRIER(GOMP_barrier_cancel)
CANCELLABLE_BARRIER(GOMP_loop_end_cancel)
CANCELLABLE_BARRIER(GOMP_sections_end_cancel)

AROUND(GOMP_critical_start, NULL, (void), (), , thread_acquire(&critical))
AROUND(GOMP_critical_end, NULL, (void), (), thread_release(&critical), )
AROUND(GOMP_critical_name_start, NULL, (void **name), (name), , thread_acquire(name))
AROUND(GOMP_critical_name_end, NULL, (void **name), (name), thread_release(name), )
AROUND(GOMP_atomic_start, NULL, (void), (), , thread_acquire(&atomic))
AROUND(GOMP_atomic_end, NULL, (void), (), thread_release(&atomic), )
LOCK(lock, )
LOCK(lock, _)
LOCK(nest_lock, )
LOCK(nest_lock, _)

AROUND(GOMP_ordered_start, NULL, (void), (), , thread_acquire(&here()->team->order))
AROUND(GOMP_ordered_end, NULL, (void), (), thread_release(&here()->team->order), )
AROUND(GOMP_doacross_post, NULL, (void *counts), (counts), thread_release(&here()->team->order), )
AROUND(GOMP_doacross_ull_post, NULL, (void *counts), (counts), thread_release(&here()->team->order), )
DOACROSS_WAIT(GOMP_doacross_wait)
DOACROSS_WAIT(GOMP_doacross_ull_wait)
AROUND(GOMP_single_copy_end, NULL, (void *data), (data), thread_release(&here()->team->copy), )

AROUND(GOMP_taskwait, NULL, (void), (), , acquire_tasks(&here()->family->children))
AROUND(GOMP_taskwait_depend, NULL, (void **depend), (depend), , acquire_tasks(&here()->family->dependent_children))
AROUND(GOMP_taskgroup_end, NULL, (void), (), , acquire_tasks(&here()->team->tasks[here()->phase]))
AROUND(omp_fulfill_event, NULL, (void *event), (event), thread_release(&fulfilled), )
AROUND(omp_fulfill_event_, NULL, (void *event), (event), thread_release(&fulfilled), )
/* clang-format on */

HOOK(void *, GOMP_single_copy_start, void)
{
    void *data = OPENMP(GOMP_single_copy_start)();
    if (data)
        thread_acquire(&here()->team->copy);
    return data;
}

typedef void copier_t(void *to, void *from);

/* It takes the place of a task's data. In the library's copy, that data follows it. */
typedef struct {
    void *head[3]; /* of the data, where the library reads and writes a loop's bounds, its reductions, or an event */
    body_t *body;
    copier_t *copy;
    void *data;
    long bytes, offset, alignment;
    unsigned flags;
    bool is_loop;
    place_t parent;
} task_t;

static task_t describe_task(body_t *body, void *data, copier_t *copy, long bytes, long alignment, unsigned flags)
{
    task_t task = {.body = body, .copy = copy, .data = data, .bytes = bytes, .flags = flags, .parent = *here()};
    task.alignment = alignment > (long)_Alignof(task_t) ? alignment : (long)_Alignof(task_t);
    task.offset = ((long)sizeof task + task.alignment - 1) / task.alignment * task.alignment;
    return task;
}

static void copy_task(void *to, void *from)
{
    const task_t *task = from;
    *(task_t *)to = *task;
    if (task->flags & TASK_DETACHES && task->data)
        *(void **)task->data = task->head[0];
    if (task->copy)
        task->copy((char *)to + task->offset, task->data);
    else if (task->data)
        memcpy((char *)to + task->offset, task->data, task->bytes);
    thread_release(to);
}

static void run_task(void *argument)
{
    const task_t *task = argument;
    const place_t outer = place, *parent = &task->parent;
    void **data = (void **)((char *)argument + task->offset);
    family_t family;
    place = (place_t){parent->team, &family, parent->phase};
    thread_acquire(task);
    if (task->flags & TASK_DEPENDS)
        acquire_tasks(&parent->family->dependent_children);
    for (int i = 0; task->is_loop && i < 2; i++)
        data[i] = task->head[i];
    task->body(data);
    if (task->flags & TASK_DEPENDS)
        thread_release(&parent->family->dependent_children);
    thread_release(&parent->family->children);
    thread_release(&parent->team->tasks[parent->phase]);
    place = outer;
}

HOOK(void, GOMP_task, body_t *body, void *data, copier_t *copy, long bytes, long alignment, bool is_deferred,
     unsigned flags, void **depend, int priority, void *event)
{
    task_t task = describe_task(body, data, copy, bytes, alignment, flags);
    __auto_type start = OPENMP(GOMP_task);
    if (taker)
        start(run_task, &task, copy_task, task.offset + bytes, task.alignment, is_deferred, flags, depend, priority,
              event);
    else
        start(body, data, copy, bytes, alignment, is_deferred, flags, depend, priority, event);
}

#define TASKLOOP(name) \
    HOOK(void, name, body_t *body, void *data, copier_t *copy, long bytes, long alignment, unsigned flags, \
         unsigned long tasks, int priority, long first, long end, long step) \
    { \
        task_t task = describe_task(body, data, copy, bytes, alignment, 0); \
        task.is_loop = true; \
        task.head[2] = bytes >= (long)sizeof task.head ? ((void **)data)[2] : NULL; \
        OPENMP(name) \
        (run_task, &task, copy_task, task.offset + bytes, task.alignment, flags, tasks, priority, first, end, step); \
        if (!(flags & TASK_HAS_NO_GROUP)) \
            acquire_tasks(&place.team->tasks[place.phase]); \
    }

TASKLOOP(GOMP_taskloop)
TASKLOOP(GOMP_taskloop_ull)
