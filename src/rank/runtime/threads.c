#include "rank/runtime/threads.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/thread_table.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LOOK_NS = 100000 };

/* After so many polls in a row, the siblings are looked at only when the row has grown by a part. */
enum { LONG_ROW = 256, PARTS_OF_ROW = 64 };

atomic_bool threads_spin;

static _Thread_local thread_t *self;
static _Thread_local int lock_depth;
static _Thread_local bool is_admitted;

static int64_t voluntary_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void threads_open(void)
{
    runtime->threads = heap_zeroed(1, sizeof *runtime->threads);
    pthread_mutex_init(&runtime->threads->lock, NULL);
    thread_watch_open();
    is_admitted = true;
}

void threads_lock(void)
{
    struct threads *threads = runtime->threads;
    if (lock_depth++ > 0)
        return;
    threads->arriving++;
    pthread_mutex_lock(&threads->lock);
    threads->arriving--;
}

void threads_unlock(void)
{
    if (--lock_depth == 0)
        LIBC(pthread_mutex_unlock)(&runtime->threads->lock);
}

int threads_unlock_all(void)
{
    int locks = lock_depth;
    while (lock_depth > 0)
        threads_unlock();
    return locks;
}

bool threads_know_caller(void)
{
    return is_admitted;
}

void threads_admit_caller(void)
{
    is_admitted = true;
}

bool threads_are_concurrent(void)
{
    return (runtime->threads->is_concurrent || runtime->threads->has_alarm) && !runtime->threads->is_closed;
}

static void give_turn(thread_t *thread)
{
    struct threads *threads = runtime->threads;
    thread->phase = HAS_TURN;
    threads->turn = thread;
    threads->waiting--;
    pthread_cond_signal(&thread->wake);
}

/* The stopwatch spreads the threads' time over the rank's cores. It takes at least that of any one of them. It also
 * counts the system calls that pass the turn, so a thread that has run alone goes by its own clock if that is less. */
static void give_only_turn(void)
{
    simtime_t gap = runtime->threads->stopwatch_gap, alone = gap;
    bool have_others_run = runtime->threads->owed_ns > 0;
    FOR_EACH (thread) {
        simtime_t own = ((thread == self ? thread->arrived_ns : thread->seen_ns) - thread->charged_ns) * SIMTIME_NS;
        thread->charged_ns = thread->seen_ns;
        if (runtime->measures && thread == self && thread == runtime->threads->last_leaver) {
            alone = own;
        } else if (runtime->measures && own > 0) {
            have_others_run = true;
            gap = own > gap ? own : gap;
        }
    }
    self->carried = !have_others_run && alone < gap ? alone : gap;
    runtime->threads->owed_ns = 0;
    give_turn(self);
}

/* Returns false if nothing can be done until a sibling has moved on. */
static bool schedule(void)
{
    struct threads *threads = runtime->threads;
    if (threads->turn || threads->arriving)
        return false;
    if (threads->waiting > 1 && !threads->is_concurrent)
        thread_time_separate();
    if (!threads->is_settled && !(threads->is_settled = thread_watch_is_settled()))
        return false;
    if (!threads->is_concurrent) {
        give_only_turn();
        return true;
    }
    thread_time_charge();
    thread_t *next = NULL;
    bool has_timers = false;
    thread_time_keep_ticking();
    FOR_EACH (thread) {
        has_timers |= thread->has_timer || thread->runs_free;
        if (thread->phase == READY && (!next || thread->ready_since < next->ready_since))
            next = thread;
    }
    if (!next || runtime->queue.reply.has_finished_thread) {
        thread_time_await();
        return true;
    }
    threads->is_concurrent = has_timers || threads->waiting > 1;
    give_turn(next);
    return true;
}

static void await_turn(phase_t phase)
{
    struct threads *threads = runtime->threads;
    self->phase = phase;
    threads->waiting++;
    while (self->phase != HAS_TURN && !threads->is_closed) {
        if (schedule())
            continue;
        threads->looker = threads->looker ? threads->looker : self;
        int64_t until = real_ns() + LOOK_NS;
        __auto_type wait_until = LIBC(pthread_cond_clockwait);
        if (threads->looker == self)
            wait_until(&self->wake, &threads->lock, CLOCK_MONOTONIC,
                       &(struct timespec){until / NS_PER_SECOND, until % NS_PER_SECOND});
        else
            pthread_cond_wait(&self->wake, &threads->lock);
    }
    if (threads->looker == self)
        threads->looker = NULL;
}

static void appoint_looker(void)
{
    FOR_EACH (thread) {
        if (!runtime->threads->looker && thread->phase != OUTSIDE) {
            runtime->threads->looker = thread;
            pthread_cond_signal(&thread->wake);
        }
    }
}

static bool is_in_long_row(void)
{
    struct threads *threads = runtime->threads;
    threads->polls_in_row = threads->row == runtime->polls.rows ? threads->polls_in_row + 1 : 0;
    threads->row = runtime->polls.rows;
    if (threads->last_leaver == self && threads->polls_in_row > LONG_ROW && threads->polls_in_row < threads->next_look)
        return true;
    threads->next_look = threads->polls_in_row + LONG_ROW / 4 + threads->polls_in_row / PARTS_OF_ROW;
    return false;
}

simtime_t threads_enter(unsigned call, void *return_address)
{
    struct threads *threads = runtime->threads;
    int64_t now_ns = runtime->measures ? real_ns() : 0, switches = runtime->measures ? voluntary_switches() : 0;
    int64_t cpu_ns = runtime->measures ? stopwatch_read(CLOCK_THREAD_CPUTIME_ID) : 0;
    threads_lock();
    if (threads->is_closed)
        return 0;
    if (!threads->is_concurrent && !threads->waiting)
        threads->stopwatch_gap = runtime->current.unqueued + (runtime->measures ? stopwatch_stop(return_address) : 0);
    is_admitted = true;
    self = self ? self : thread_watch_add(gettid());
    /* Reading the clocks is no computation. */
    if (self->left_ns && now_ns - self->left_ns < cpu_ns - self->charged_ns)
        self->charged_ns = cpu_ns - (now_ns - self->left_ns);
    self->arrived_ns = cpu_ns;
    self->has_slept = switches != self->switches;
    self->sleeps = self->runs_free = false;
    self->alarm = 0;
    self->call = call;
    stack_path_t path;
    sites_find_path(&path, return_address);
    self->path = &path;
    threads->is_settled = is_in_long_row();
    await_turn(ARRIVED);
    self->path = NULL;
    simtime_t carried = self->carried;
    self->carried = 0;
    return carried;
}

void threads_leave(void)
{
    struct threads *threads = runtime->threads;
    int64_t unqueued_ns = runtime->current.unqueued / SIMTIME_NS;
    if (threads->is_closed) {
        threads_unlock();
        return;
    }
    if (self->has_run_free && !atomic_exchange(&threads_spin, true))
        runtime_warn(
            "a thread ran for long beside another's MPI call, and then made one. Under --compute none, the times "
            "of this rank's later calls depend on this machine.");
    if (self->has_run_free)
        threads->doublings = 0;
    /* This thread may be about to end their spinning. */
    if (threads_spin && threads->polls_in_row < LONG_ROW)
        thread_time_recall();
    if (!threads->is_concurrent && runtime->current.unqueued <= POLL_LOOP_GAP) {
        while (runtime->queue.reply.has_finished_thread)
            thread_time_await();
        thread_time_keep_ticking();
    }
    if (!threads->is_concurrent && runtime->measures)
        stopwatch_start(runtime->current.unqueued);
    self->phase = OUTSIDE;
    self->has_run_free = threads->is_settled = false;
    self->seen_ns = runtime->measures ? stopwatch_read(CLOCK_THREAD_CPUTIME_ID) : UNREAD;
    self->charged_ns = runtime->measures ? self->seen_ns - unqueued_ns : UNREAD;
    threads->last_leaver = self;
    threads->turn = NULL;
    appoint_looker();
    threads_unlock();
    if (runtime->measures) {
        self->switches = voluntary_switches();
        self->left_ns = real_ns() - unqueued_ns;
    }
}

void threads_send(command_t *command, const int64_t *list, const void *data)
{
    bool is_computation = command->kind == COMMAND_COMPUTE;
    /* What the stopwatch has measured is the whole rank's. */
    if (!runtime->threads->is_concurrent && command->compute && !(is_computation && command->flags & FLAG_STATED)) {
        command_t burst = runtime_command(COMMAND_COMPUTE);
        burst.call = command->call;
        burst.site = command->site;
        burst.compute = command->compute;
        burst.flags = command->flags & FLAG_CONTINUED;
        thread_time_ask(burst);
        command->compute = 0;
        command->flags |= FLAG_CONTINUED;
    }
    command->thread = number_of(self);
    command->flags |= FLAG_AWAITED;
    queue_send(command, list, data);
    if (!runtime->queue.reply.thread)
        return;
    current_call_t current = runtime->current;
    runtime->threads->turn = NULL;
    runtime->threads->is_concurrent = true;
    await_turn(PARKED);
    if (runtime->threads->is_closed)
        return;
    runtime->current = current;
    reply_t *latest = &runtime->queue.reply;
    self->reply.time = latest->time;
    self->reply.has_unmatched = latest->has_unmatched;
    self->reply.has_finished_thread = latest->has_finished_thread;
    self->reply.unexpected_arrivals = latest->unexpected_arrivals;
    *latest = self->reply;
}

void threads_close(void)
{
    runtime->threads->is_closed = true;
    FOR_EACH (thread) {
        pthread_cond_signal(&thread->wake);
    }
}
