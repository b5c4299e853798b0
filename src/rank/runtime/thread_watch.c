/* Finds out what the threads outside MPI are doing. */
#include "rank/runtime/heap.h"
#include "rank/runtime/siblings.h"
#include "rank/runtime/thread_table.h"

#include <stdlib.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* How long a sibling may go on before simulated time does. Under --compute none, computation should take no time, and a
 * pool of threads that has never called MPI may only be spinning before it sleeps. Patience is short once the summary
 * has to say that times depend on this machine. */
enum { PATIENT_NS = 20000000, FIRST_UNMEASURED_NS = 500000000, IMPATIENT_NS = 20000 };

thread_t *thread_watch_add(pid_t id)
{
    struct threads *threads = runtime->threads;
    if (!threads->all)
        threads->all = heap_zeroed(MOST_THREADS, sizeof *threads->all);
    thread_t *place = threads->all + threads->count;
    for (thread_t *thread = place; thread-- > threads->all;) {
        if (thread->id == id)
            return thread;
        place = thread->id ? place : thread;
    }
    if (place == threads->all + MOST_THREADS) {
        threads->is_closed = true;
        runtime_abort(EXIT_FAILURE, "under MPI_THREAD_MULTIPLE a rank is limited to 1,000 threads");
    }
    threads->count += place == threads->all + threads->count;
    threads->has_newcomer = true;
    *place = (thread_t){.id = id, .wake = PTHREAD_COND_INITIALIZER};
    /* The first thread may have made calls alone since the library was opened. */
    if (id == getpid())
        place->charged_ns = runtime->measures ? stopwatch_cpu_at_start() : sibling_cpu_ns(id);
    return place;
}

static void note_thread(pid_t id)
{
    thread_watch_add(id);
}

/* A thread may begin and end between two looks. What it has used is left only on the process's clock. */
static void notice_gone_time(void)
{
    struct threads *threads = runtime->threads;
    int64_t ns = stopwatch_read(CLOCK_PROCESS_CPUTIME_ID) - threads->gone_ns;
    FOR_EACH (thread) {
        int64_t cpu_ns = sibling_cpu_ns(thread->id);
        ns -= cpu_ns == SIBLING_IS_GONE ? thread->charged_ns : cpu_ns;
    }
    threads->gone_ns += ns > 0 ? ns : 0;
    threads->owed_ns += ns > 0 ? ns : 0;
}

static int64_t patience_with(const thread_t *thread, sibling_state_t state)
{
    if (runtime->measures || state != SIBLING_RUNS)
        return runtime->threads->has_been_concurrent ? SLICE_NS : PATIENT_NS;
    return threads_spin ? IMPATIENT_NS : thread->has_run_free ? PATIENT_NS : FIRST_UNMEASURED_NS;
}

/* For a sibling that neither sleeps nor calls. Returns whether simulated time may go on. */
static bool follow(thread_t *thread, sibling_state_t state)
{
    const struct threads *threads = runtime->threads;
    bool is_measured = runtime->measures && state == SIBLING_RUNS;
    thread->followed_since_ns = thread->followed_since_ns ? thread->followed_since_ns : real_ns();
    int64_t spent =
        state == SIBLING_RUNS ? thread->seen_ns - thread->charged_ns : real_ns() - thread->followed_since_ns;
    if (spent < patience_with(thread, state))
        return false;
    if (!threads->is_concurrent) {
        thread_time_separate();
        return false;
    }
    if (!runtime->measures && state == SIBLING_RUNS) {
        thread->runs_free = thread->has_run_free = true;
        return true;
    }
    thread->charged_ns = thread->seen_ns;
    thread_time_start(thread, spent, is_measured ? 0 : FLAG_STATED);
    return true;
}

static bool needs_look(const thread_t *thread)
{
    return thread->phase == OUTSIDE && !thread->runs_free && (!thread->has_timer || thread->sleeps);
}

/* Reads their CPU clocks. Returns false if it finds a new thread. */
static bool take_roll(void)
{
    struct threads *threads = runtime->threads;
    int alive = 0;
    FOR_EACH (thread) {
        int64_t cpu_ns = thread->phase == OUTSIDE ? sibling_cpu_ns(thread->id) : 0;
        alive += cpu_ns != SIBLING_IS_GONE;
        if (!needs_look(thread))
            continue;
        if (cpu_ns != thread->seen_ns || !thread->idle_since_ns)
            thread->idle_since_ns = real_ns();
        thread->seen_ns = cpu_ns;
        if (thread->charged_ns == UNREAD)
            thread->charged_ns = cpu_ns;
    }
    threads->has_newcomer = false;
    if (alive != siblings_count())
        siblings_visit(note_thread);
    return !threads->has_newcomer;
}

static void note_gone(thread_t *thread)
{
    if (thread->has_timer)
        return;
    runtime->threads->gone_ns += thread->charged_ns;
    thread->id = 0;
}

/* Returns whether simulated time may go on. */
static bool look_at(thread_t *thread)
{
    thread->alarm = 0;
    if (thread->seen_ns == SIBLING_IS_GONE) {
        note_gone(thread);
        return true;
    }
    sibling_state_t state = sibling_state(thread->id);
    simtime_t limit = state == SIBLING_AWAITS_TIME ? sibling_limit(thread->id) : 0;
    thread->alarm = limit > polls_last_time() ? limit : 0;
    thread->sleeps = state == SIBLING_AWAITS_SIBLING || thread->alarm ||
                     (state == SIBLING_AWAITS_SYSTEM && real_ns() - thread->idle_since_ns > PATIENT_NS);
    return thread->sleeps || thread->has_timer || (state != SIBLING_AWAITS_SYSTEM && !limit && follow(thread, state));
}

/* A sibling may wake another and fall asleep between two looks, so none may have run during them. */
bool thread_watch_is_settled(void)
{
    struct threads *threads = runtime->threads;
    if (!take_roll())
        return false;
    bool is_settled = true;
    FOR_EACH (thread) {
        if (needs_look(thread))
            is_settled &= look_at(thread);
    }
    FOR_EACH (thread) {
        if (thread->phase == OUTSIDE && thread->sleeps)
            is_settled &= sibling_cpu_ns(thread->id) == thread->seen_ns;
    }
    is_settled &= !threads->arriving;
    if (is_settled && runtime->measures)
        notice_gone_time();
    threads->has_alarm = false;
    FOR_EACH (thread) {
        threads->has_alarm |= thread->alarm != 0;
        thread->followed_since_ns = is_settled ? 0 : thread->followed_since_ns;
    }
    return is_settled;
}

void thread_watch_open(void)
{
    if (!__libc_single_threaded)
        siblings_visit(note_thread);
    FOR_EACH (thread) {
        thread->charged_ns = sibling_cpu_ns(thread->id);
    }
    if (runtime->threads->count)
        notice_gone_time();
    runtime->threads->owed_ns = 0;
}
