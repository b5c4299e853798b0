#include "rank/runtime/threads.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/replacement.h"
#include "rank/runtime/siblings.h"
#include "rank/runtime/state.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* How long a sibling may go on before simulated time does. Under --compute none, computation should take no time, and a
 * pool of threads that has never called MPI may only be spinning before it sleeps. Patience is short once the summary
 * has to say that times depend on this machine. */
enum { SLICE_NS = 1000000, PATIENT_NS = 20000000, FIRST_UNMEASURED_NS = 500000000, IMPATIENT_NS = 20000 };
enum { MOST_DOUBLINGS = 10, LOOK_NS = 100000 };

/* Simulated time does not wait for a sibling that runs free, or for one that sleeps until a known time. A ticker is a
 * sleep under a number of no thread. It brings the rank back to look at them, and keeps the engine from seeing a
 * deadlock. */
enum { MOST_THREADS = 1000, TICKERS = MAX_THREADS - MOST_THREADS };

/* After so many polls in a row, the siblings are looked at only when the row has grown by a part. */
enum { LONG_ROW = 256, PARTS_OF_ROW = 64 };

/* Unless computation is measured, a thread's clock is first read when a sibling looks at it. */
enum { UNREAD = -2 };

typedef enum { OUTSIDE, ARRIVED, READY, HAS_TURN, PARKED } phase_t;

typedef struct {
    pid_t id; /* 0 if the place is free */
    phase_t phase;
    bool has_timer;                          /* the engine is living through its computation */
    bool sleeps;                             /* on a sibling, as last seen */
    bool has_slept;                          /* since its last call, if it has arrived */
    bool runs_free;                          /* unmeasured, and simulated time does not wait for it */
    bool has_run_free;                       /* since its last call */
    int64_t charged_ns, seen_ns, arrived_ns; /* readings of its CPU clock */
    int64_t idle_since_ns;                   /* real time since which that has stood still */
    int64_t switches, left_ns;               /* when it left its last call */
    uint64_t ready_since;
    simtime_t alarm;           /* the limit of the wait that it sleeps in, or 0 */
    int64_t followed_since_ns; /* real time, or 0 */
    simtime_t carried;         /* computation too short for a timer */
    unsigned call;
    void *return_address;
    reply_t reply;
    pthread_cond_t wake;
} thread_t;

struct threads {
    pthread_mutex_t lock;
    _Atomic int arriving; /* threads that wait for the lock, and so only seem to sleep */
    bool is_concurrent, has_been_concurrent, is_closed, is_settled, has_newcomer;
    bool has_alarm; /* then even the only caller names its thread, so that a ticker can end meanwhile */
    int64_t gone_ns,
        owed_ns; /* CPU time of threads that have ended: all that has been noticed, and what is yet to charge */
    simtime_t tickers[TICKERS]; /* when each ends, or 0 */
    int doublings;              /* of a ticker's length */
    int waiting;                /* threads that are neither outside nor have the turn */
    thread_t *turn;             /* NULL while nobody has it */
    thread_t *looker;           /* the waiting thread that looks at the siblings from time to time */
    const thread_t *last_leaver;
    uint64_t stamps, row, polls_in_row, next_look;
    simtime_t stopwatch_gap; /* of the first to arrive, unless concurrent */
    int count;               /* of places that have been used */
    thread_t *all;           /* MOST_THREADS of them; NULL while there has been only one */
};

atomic_bool threads_spin;

static _Thread_local thread_t *self;
static _Thread_local int lock_depth;
static _Thread_local bool is_admitted;

#define FOR_EACH(thread) \
    for (thread_t * (thread) = runtime->threads->all; (thread) < runtime->threads->all + runtime->threads->count; \
         (thread)++) \
        if ((thread)->id)

static int64_t real_ns(void)
{
    return stopwatch_read(CLOCK_MONOTONIC);
}

static int64_t voluntary_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static thread_t *find_or_add(pid_t id)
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
    find_or_add(id);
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

void threads_open(void)
{
    runtime->threads = heap_zeroed(1, sizeof *runtime->threads);
    pthread_mutex_init(&runtime->threads->lock, NULL);
    if (!__libc_single_threaded)
        siblings_visit(note_thread);
    FOR_EACH (thread) {
        thread->charged_ns = sibling_cpu_ns(thread->id);
    }
    if (runtime->threads->count)
        notice_gone_time();
    runtime->threads->owed_ns = 0;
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

static uint16_t number_of(const thread_t *thread)
{
    return (uint16_t)(thread - runtime->threads->all + 1);
}

static void ask(command_t command)
{
    command.flags |= FLAG_AWAITED;
    polls_end_row();
    queue_send(&command, NULL, NULL);
}

static void start_timer(thread_t *thread, int64_t ns, uint32_t flags)
{
    command_t command = runtime_command(COMMAND_COMPUTE);
    command.thread = number_of(thread);
    command.compute = ns * SIMTIME_NS;
    command.flags = flags;
    if (thread->phase == ARRIVED) {
        command.call = thread->call;
        command.site = sites_number(thread->return_address);
        command.flags |= FLAG_CONTINUED;
    }
    ask(command);
    thread->has_timer = runtime->queue.reply.thread != 0;
}

static void make_ready(thread_t *thread)
{
    thread->phase = READY;
    thread->ready_since = ++runtime->threads->stamps;
}

static void recall_free_runners(void)
{
    FOR_EACH (thread) {
        if (thread->runs_free) {
            thread->runs_free = runtime->threads->is_settled = false;
            thread->charged_ns = UNREAD;
        }
    }
}

static void keep_ticking(void)
{
    struct threads *threads = runtime->threads;
    simtime_t now = polls_last_time(), slice = ((int64_t)SLICE_NS << threads->doublings) * SIMTIME_NS,
              end = now + slice;
    bool is_needed = false;
    FOR_EACH (thread) {
        is_needed |= thread->runs_free || thread->alarm;
        end = thread->alarm && thread->alarm < end ? thread->alarm : end;
    }
    threads->doublings = is_needed ? threads->doublings : 0;
    int unused = -1;
    for (int i = 0; i < TICKERS; i++) {
        is_needed &= !threads->tickers[i] || threads->tickers[i] > end;
        unused = threads->tickers[i] ? unused : i;
    }
    if (!is_needed || unused < 0)
        return;
    command_t command = runtime_command(COMMAND_SLEEP);
    command.thread = (uint16_t)(MOST_THREADS + 1 + unused);
    command.duration = end > now ? end - now : 1;
    ask(command);
    threads->tickers[unused] = now + command.duration;
}

static void await_any_thread(void)
{
    ask(runtime_command(COMMAND_THREAD_WAIT));
    unsigned number = runtime->queue.reply.thread;
    if (number == 0 || number > MAX_THREADS)
        runtime_abort(EXIT_FAILURE, "internal error: the rank waits for a thread, and none has a command");
    if (number > MOST_THREADS) {
        runtime->threads->tickers[number - MOST_THREADS - 1] = 0;
        runtime->threads->doublings += runtime->threads->doublings < MOST_DOUBLINGS;
        runtime->threads->is_settled = false;
        recall_free_runners();
        return;
    }
    thread_t *thread = &runtime->threads->all[number - 1];
    if (thread->has_timer) {
        thread->has_timer = false;
        runtime->threads->is_settled &= thread->phase != OUTSIDE;
    } else {
        thread->reply = runtime->queue.reply;
        make_ready(thread);
    }
}

/* The engine may have charged some of the computation so far, which it reads from the process's CPU clock. */
static void become_concurrent(void)
{
    struct threads *threads = runtime->threads;
    simtime_t before = runtime->queue.reply.time;
    ask(runtime_command(COMMAND_COMPUTE));
    int64_t passed_ns =
        (int64_t)((double)(runtime->queue.reply.time - before) / runtime->channel->slowness) / SIMTIME_NS;
    FOR_EACH (thread) {
        if (!runtime->measures)
            continue;
        int64_t cpu_ns = thread->phase == OUTSIDE ? sibling_cpu_ns(thread->id) : thread->arrived_ns;
        thread->charged_ns += cpu_ns - thread->charged_ns < passed_ns ? cpu_ns - thread->charged_ns : passed_ns;
    }
    threads->owed_ns -= passed_ns;
    threads->is_concurrent = threads->has_been_concurrent = true;
}

/* For a sibling that neither sleeps nor calls. Returns whether simulated time may go on. */
static bool follow(thread_t *thread, sibling_state_t state)
{
    const struct threads *threads = runtime->threads;
    bool is_measured = runtime->measures && state == SIBLING_RUNS;
    thread->followed_since_ns = thread->followed_since_ns ? thread->followed_since_ns : real_ns();
    int64_t spent =
        state == SIBLING_RUNS ? thread->seen_ns - thread->charged_ns : real_ns() - thread->followed_since_ns;
    int64_t patience = threads->has_been_concurrent && (is_measured || state != SIBLING_RUNS) ? SLICE_NS : PATIENT_NS;
    bool is_unmeasured = !runtime->measures && state == SIBLING_RUNS;
    if (is_unmeasured)
        patience = threads_spin ? IMPATIENT_NS : thread->has_run_free ? PATIENT_NS : FIRST_UNMEASURED_NS;
    if (spent < patience)
        return false;
    if (!threads->is_concurrent) {
        become_concurrent();
        return false;
    }
    if (is_unmeasured) {
        thread->runs_free = thread->has_run_free = true;
        return true;
    }
    thread->charged_ns = thread->seen_ns;
    start_timer(thread, spent, is_measured ? 0 : FLAG_STATED);
    return true;
}

static bool needs_look(const thread_t *thread)
{
    return thread->phase == OUTSIDE && !thread->runs_free && (!thread->has_timer || thread->sleeps);
}

/* A sibling may wake another and fall asleep between two looks, so none may have run during them. */
static bool siblings_have_settled(void)
{
    struct threads *threads = runtime->threads;
    bool is_settled = true;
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
    if (threads->has_newcomer)
        return false;
    FOR_EACH (thread) {
        if (!needs_look(thread))
            continue;
        thread->alarm = 0;
        if (thread->seen_ns == SIBLING_IS_GONE) {
            threads->gone_ns += thread->has_timer ? 0 : thread->charged_ns;
            thread->id = thread->has_timer ? thread->id : 0;
            continue;
        }
        sibling_state_t state = sibling_state(thread->id);
        simtime_t limit = state == SIBLING_AWAITS_TIME ? sibling_limit(thread->id) : 0;
        thread->alarm = limit > polls_last_time() ? limit : 0;
        thread->sleeps = state == SIBLING_AWAITS_SIBLING || thread->alarm ||
                         (state == SIBLING_AWAITS_SYSTEM && real_ns() - thread->idle_since_ns > PATIENT_NS);
        if (!thread->sleeps && !thread->has_timer)
            is_settled &= state != SIBLING_AWAITS_SYSTEM && !limit && follow(thread, state);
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

static void give_turn(thread_t *thread)
{
    struct threads *threads = runtime->threads;
    thread->phase = HAS_TURN;
    threads->turn = thread;
    threads->waiting--;
    pthread_cond_signal(&thread->wake);
}

/* The stopwatch spreads the threads' time over the rank's cores. It takes at least that of any one of them. */
static void give_only_turn(void)
{
    simtime_t gap = runtime->threads->stopwatch_gap;
    FOR_EACH (thread) {
        simtime_t own = ((thread == self ? thread->arrived_ns : thread->seen_ns) - thread->charged_ns) * SIMTIME_NS;
        bool is_the_stopwatch_own = thread == self && thread == runtime->threads->last_leaver;
        gap = runtime->measures && !is_the_stopwatch_own && own > gap ? own : gap;
        thread->charged_ns = thread->seen_ns;
    }
    self->carried = gap;
    runtime->threads->owed_ns = 0;
    give_turn(self);
}

/* It is spread over the rank's cores. A thread that has slept may have waited for it; any other has run beside it. */
static void bequeath_gone_time(void)
{
    thread_t *heir = NULL;
    FOR_EACH (thread) {
        if (thread->phase == ARRIVED && !thread->has_timer && (!heir || thread->has_slept > heir->has_slept))
            heir = thread;
    }
    if (!heir)
        return;
    int64_t ns = runtime->threads->owed_ns / runtime->roster->locations[runtime->rank].cores;
    ns -= heir->has_slept ? 0 : heir->arrived_ns - heir->charged_ns;
    heir->charged_ns -= ns > 0 ? ns : 0;
    runtime->threads->owed_ns = 0;
}

/* A thread that has slept since its last call may have waited for what a sleeping sibling did before. */
static void charge_computation(void)
{
    bool sleepers_compute = false;
    if (runtime->threads->owed_ns)
        bequeath_gone_time();
    FOR_EACH (thread) {
        bool is_due = thread->phase == ARRIVED || (thread->phase == OUTSIDE && thread->sleeps);
        if (is_due && !thread->has_timer && runtime->measures) {
            int64_t cpu_ns = thread->phase == ARRIVED ? thread->arrived_ns : thread->seen_ns;
            int64_t ns = cpu_ns - thread->charged_ns;
            thread->charged_ns = cpu_ns;
            if (ns * SIMTIME_NS > POLL_LOOP_GAP)
                start_timer(thread, ns, 0);
            else if (ns > 0 && thread->phase == ARRIVED)
                thread->carried += ns * SIMTIME_NS;
        }
        sleepers_compute |= thread->phase == OUTSIDE && thread->sleeps && thread->has_timer;
    }
    for (thread_t *first = NULL;; make_ready(first), first = NULL) {
        FOR_EACH (thread) {
            if (thread->phase == ARRIVED && !thread->has_timer && !(thread->has_slept && sleepers_compute) &&
                (!first || thread->id < first->id))
                first = thread;
        }
        if (!first)
            return;
    }
}

/* Returns false if nothing can be done until a sibling has moved on. */
static bool schedule(void)
{
    struct threads *threads = runtime->threads;
    if (threads->turn || threads->arriving)
        return false;
    if (threads->waiting > 1 && !threads->is_concurrent)
        become_concurrent();
    if (!threads->is_settled && !(threads->is_settled = siblings_have_settled()))
        return false;
    if (!threads->is_concurrent) {
        give_only_turn();
        return true;
    }
    charge_computation();
    thread_t *next = NULL;
    bool has_timers = false;
    keep_ticking();
    FOR_EACH (thread) {
        has_timers |= thread->has_timer || thread->runs_free;
        if (thread->phase == READY && (!next || thread->ready_since < next->ready_since))
            next = thread;
    }
    if (!next || runtime->queue.reply.has_finished_thread) {
        await_any_thread();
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
    self = self ? self : find_or_add(gettid());
    /* Reading the clocks is no computation. */
    if (self->left_ns && now_ns - self->left_ns < cpu_ns - self->charged_ns)
        self->charged_ns = cpu_ns - (now_ns - self->left_ns);
    self->arrived_ns = cpu_ns;
    self->has_slept = switches != self->switches;
    self->sleeps = self->runs_free = false;
    self->alarm = 0;
    self->call = call;
    self->return_address = return_address;
    threads->is_settled = is_in_long_row();
    await_turn(ARRIVED);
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
        recall_free_runners();
    if (!threads->is_concurrent && runtime->current.unqueued <= POLL_LOOP_GAP) {
        while (runtime->queue.reply.has_finished_thread)
            await_any_thread();
        keep_ticking();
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
        ask(burst);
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
