/* Runs a random program of signals, waiting loops and locks, which is legal under MPI's unified memory model.
 * Usage: random_order SEED.
 *
 * Every rank draws the whole program and plays its part. A round has windows of its own, and is either a tree of
 * signals or a lock around a counter. In a tree each rank waits once, then sends its signals, so none can deadlock:
 *
 *     sender:  delay, write data, raise the signal
 *     waiter:                     loop until it is raised, read all data that was written before it
 *
 * Stale data aborts the run, with a line that has "violation". Rank 0 prints each rank's steps, with times in ns. A
 * time that cannot be right adds a line with "mistimed", which means nothing unless computation takes no time.
 *
 * A clock read makes a rank wait for the simulator, which could hide a fault. So only some steps read it midway. */
#include <mpi.h>
#include <rmasim/rmasim.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define NOTE(format, ...) fprintf(notes, "rank %d, round %d: " format "\n", rank, round_number, __VA_ARGS__)
#define PICK(...) ((const int[]){__VA_ARGS__}[draw(sizeof((const int[]){__VA_ARGS__}) / sizeof(int))])

enum { MAX_RANKS = 8, ROUNDS = 12, MAX_BURST = 24, ACQUISITIONS = 2, ROUNDING_NS = 2 };
/* A window's cells: a flag and a datum for each signal, a lock's words, and room for each rank's burst of puts. */
enum { FLAGS = 0, DATA = MAX_RANKS, TICKETS = 2 * MAX_RANKS, SERVING, COUNTER, BURSTS };
enum { CELLS = BURSTS + MAX_RANKS * MAX_BURST };
enum { SIGNAL_TAG, DATA_TAG, UNUSED_TAG };

enum { CREATE, ALLOC_MEM, ALLOCATE, DYNAMIC, SHARED };
/* One epoch for the whole round, or a lock around each access. */
enum { LOCK_ALL, SHARED_LOCKS, EXCLUSIVE_LOCKS };
enum { STORE, C11_STORE, PUT, ACCUMULATE, FETCH_AND_ADD, SWAP, SEND, UNLOCK };
enum { LOAD, C11_LOAD, GET, FETCH, COMPARE, TEST, PROBE, RECEIVE, LOCK };
enum { NO_DELAY, SLEEP, COMPUTE, CLOCK_LOOP, SERVING_LOOP, POLLS, BURST, EPOCHS };
/* What else a loop calls in each turn. */
enum { SYNCS = 1, PROBES = 2, FLUSHES = 4, YIELDS = 8, READS_CLOCK = 16 };
enum { TICKET_LOCK, SWAP_LOCK, C11_LOCK, WINDOW_LOCK };

static const char *const flavor_names[] = {"create", "alloc_mem", "allocate", "dynamic", "shared"};
static const char *const epoch_names[] = {"lock_all", "shared locks", "exclusive locks"};
static const char *const write_names[] = {"store", "C11 store", "put", "accumulate", "add", "swap", "send", "unlock"};
static const char *const read_names[] = {"load", "C11 load", "get",     "fetch", "compare",
                                         "test", "probe",    "receive", "lock"};
static const char *const delay_names[] = {"no delay",     "usleep", "compute", "clock loop",
                                          "serving loop", "polls",  "burst",   "epochs"};
static const char *const lock_names[] = {"ticket", "compare-and-swap", "C11 ticket", "window"};

typedef struct {
    int flavor, epoch, stride;
    MPI_Win win;
    MPI_Win host_win; /* of shared memory, over which `win` is created if there are several hosts */
    int *memory[MAX_RANKS];
    MPI_Aint start[MAX_RANKS];
} window_t;

typedef struct {
    int kind, ns, count, target;
} delay_t;

typedef struct {
    int sender, value;
    int raise, flag_home, write, data_home;
    delay_t delay;
    bool writes_first, reads_clock;
    bool is_watched; /* its waiters fetch its data in each turn, and do little else */
    unsigned after;  /* the signals whose data is written by the time of this one, itself included */
} signal_t;

typedef struct {
    int signal, read, data_read, calls, work_ns;
    int patience;    /* after so many turns the loop sleeps in each; 0 for never */
    int serve_every; /* turns between the probes that serve other ranks' operations */
    bool reads_clock;
    bool fetches_data; /* in each turn, after looking for the signal */
} wait_t;

/* Of a signal: it was raised no sooner than `earliest`, and was complete at `done`. */
typedef struct {
    int64_t earliest, done;
} raised_t;

/* Of a wait. `last_miss` is the start of the last turn that found nothing, if the loop reads the clock. */
typedef struct {
    int64_t began, left, last_miss, turns;
} waited_t;

static uint64_t state;
static int rank, size, round_number, host_of[MAX_RANKS];
static int64_t round_trip, poll_time;
static MPI_Comm host;
static FILE *notes;

static window_t windows[2], *flags, *data;
static MPI_Win gates; /* whose locks are the signals of kind UNLOCK */
static signal_t signals[MAX_RANKS];
static wait_t waits[MAX_RANKS];
static int signal_count;
/* Ranks that must make progress for others, and those of them that may have much to serve. */
static bool serves[MAX_RANKS], busy[MAX_RANKS];

static int draw(int limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 32) * (uint64_t)limit >> 32);
}

static int64_t now(void)
{
    return (int64_t)(MPI_Wtime() * 1e9 + 1e-3);
}

static void probe_nothing(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, WORLD, &found, MPI_STATUS_IGNORE);
}

static void expect(const char *what, int got, int expected)
{
    if (got != expected) {
        printf("rank %d, round %d: violation: %s is %d, not %d\n", rank, round_number, what, got, expected);
        fflush(stdout);
        MPI_Abort(WORLD, 1);
    }
}

static void expect_order(const char *fault, int64_t first, int64_t second)
{
    if (first > second + ROUNDING_NS)
        NOTE("mistimed by %lld ns: %s", (long long)(first - second), fault);
}

/* Windows */

static bool one_host(void)
{
    int ranks;
    MPI_Comm_size(host, &ranks);
    return ranks == size;
}

/* Whether `origin` may load and store at `target`. A lock on another rank may be taken late, so it guards neither. */
static bool reaches(const window_t *w, int origin, int target)
{
    return origin == target || (w->flavor == SHARED && w->epoch == LOCK_ALL && host_of[origin] == host_of[target]);
}

static int *address(const window_t *w, int target, int cell)
{
    return w->memory[target] + cell * w->stride;
}

static MPI_Aint displacement(const window_t *w, int target, int cell)
{
    return w->start[target] + (MPI_Aint)sizeof(int) * cell * w->stride;
}

static void sync_window(const window_t *w)
{
    MPI_Win_sync(w->win);
    if (w->host_win != MPI_WIN_NULL)
        MPI_Win_sync(w->host_win);
}

static void share_memory(window_t *w, MPI_Aint bytes)
{
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, host, &w->memory[rank], &w->win);
    for (int other = 0, neighbour = 0; other < size; other++) {
        MPI_Aint other_bytes;
        int unit;
        if (host_of[other] == host_of[rank])
            MPI_Win_shared_query(w->win, neighbour++, &other_bytes, &unit, &w->memory[other]);
    }
    if (!one_host()) {
        w->host_win = w->win;
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w->host_win);
        MPI_Win_create(w->memory[rank], bytes, 1, MPI_INFO_NULL, WORLD, &w->win);
    }
}

static void open_window(window_t *w, int epoch)
{
    *w = (window_t){.epoch = epoch, .host_win = MPI_WIN_NULL};
    w->flavor = PICK(CREATE, ALLOC_MEM, ALLOCATE, DYNAMIC, SHARED, SHARED);
    w->stride = PICK(1, 1, 17, 4099);
    /* Some MPICH releases misplace a window whose size is no multiple of 16. */
    MPI_Aint bytes = ((MPI_Aint)sizeof(int) * CELLS * w->stride + 15) / 16 * 16;
    int **mine = &w->memory[rank];
    if (w->flavor == SHARED) {
        share_memory(w, bytes);
    } else if (w->flavor == ALLOCATE) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, mine, &w->win);
    } else if (w->flavor == DYNAMIC) {
        *mine = malloc(bytes);
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &w->win);
        MPI_Win_attach(w->win, *mine, bytes);
        MPI_Get_address(*mine, &w->start[rank]);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, w->start, 1, MPI_AINT, WORLD);
    } else {
        if (w->flavor == ALLOC_MEM)
            MPI_Alloc_mem(bytes, MPI_INFO_NULL, mine);
        else
            *mine = malloc(bytes);
        MPI_Win_create(*mine, bytes, 1, MPI_INFO_NULL, WORLD, &w->win);
    }
    MPI_Win_lock_all(0, w->win);
    for (int cell = 0; cell < BURSTS; cell++)
        *address(w, rank, cell) = 0;
    sync_window(w);
    MPI_Barrier(WORLD);
    sync_window(w);
    if (epoch != LOCK_ALL)
        MPI_Win_unlock_all(w->win);
    if (rank == 0)
        NOTE("window by %s, %ld bytes, under %s", flavor_names[w->flavor], (long)bytes, epoch_names[epoch]);
}

static void close_window(window_t *w)
{
    if (w->epoch == LOCK_ALL)
        MPI_Win_unlock_all(w->win);
    MPI_Barrier(WORLD);
    if (w->flavor == DYNAMIC)
        MPI_Win_detach(w->win, w->memory[rank]);
    MPI_Win_free(&w->win);
    if (w->host_win != MPI_WIN_NULL) {
        MPI_Win_unlock_all(w->host_win);
        MPI_Win_free(&w->host_win);
    }
    if (w->flavor == ALLOC_MEM)
        MPI_Free_mem(w->memory[rank]);
    else if (w->flavor == CREATE || w->flavor == DYNAMIC)
        free(w->memory[rank]);
}

static void begin_access(const window_t *w, int target)
{
    if (w->epoch != LOCK_ALL)
        MPI_Win_lock(w->epoch == SHARED_LOCKS ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, w->win);
}

static void end_access(const window_t *w, int target, bool flushes)
{
    if (w->epoch != LOCK_ALL)
        MPI_Win_unlock(target, w->win);
    else if (flushes)
        MPI_Win_flush(target, w->win);
}

/* Returns what the cell held, if `how` fetches. FETCH_AND_ADD adds, and SWAP writes only over 0. */
static int write_cell(const window_t *w, int how, int target, int cell, int value)
{
    MPI_Aint at = displacement(w, target, cell);
    int zero = 0, old = 0;
    begin_access(w, target);
    if (how == STORE)
        *(volatile int *)address(w, target, cell) = value;
    else if (how == C11_STORE)
        atomic_store((atomic_int *)address(w, target, cell), value);
    else if (how == PUT)
        MPI_Put(&value, 1, MPI_INT, target, at, 1, MPI_INT, w->win);
    else if (how == ACCUMULATE)
        MPI_Accumulate(&value, 1, MPI_INT, target, at, 1, MPI_INT, MPI_REPLACE, w->win);
    else if (how == FETCH_AND_ADD)
        MPI_Fetch_and_op(&value, &old, MPI_INT, target, at, MPI_SUM, w->win);
    else
        MPI_Compare_and_swap(&value, &zero, &old, MPI_INT, target, at, w->win);
    if (how <= C11_STORE)
        sync_window(w);
    end_access(w, target, how > C11_STORE);
    return old;
}

/* COMPARE swaps 1 for 1, which changes nothing. */
static int read_cell(const window_t *w, int how, int target, int cell)
{
    MPI_Aint at = displacement(w, target, cell);
    int one = 1, value = 0;
    begin_access(w, target);
    if (how == LOAD)
        value = *(volatile int *)address(w, target, cell);
    else if (how == C11_LOAD)
        value = atomic_load((atomic_int *)address(w, target, cell));
    else if (how == GET)
        MPI_Get(&value, 1, MPI_INT, target, at, 1, MPI_INT, w->win);
    else if (how == FETCH)
        MPI_Fetch_and_op(&one, &value, MPI_INT, target, at, MPI_NO_OP, w->win);
    else
        MPI_Compare_and_swap(&one, &one, &value, MPI_INT, target, at, w->win);
    end_access(w, target, how > C11_LOAD);
    return value;
}

/* Reads a cell that nobody is writing, by a get if a load is asked for and cannot reach it. */
static int read_data(int how, int target, int cell)
{
    if (how <= C11_LOAD && !reaches(data, rank, target))
        how = GET;
    if (how <= C11_LOAD && data->epoch == LOCK_ALL)
        sync_window(data);
    return read_cell(data, how, target, cell);
}

/* Delays */

/* `ns` is the least that it takes. Most are short, since waiting ranks poll all the while. */
static delay_t draw_delay(int longest_ns)
{
    delay_t delay = {.kind = PICK(NO_DELAY, SLEEP, COMPUTE, COMPUTE, CLOCK_LOOP, SERVING_LOOP, POLLS, BURST, EPOCHS)};
    int ns = draw(draw(6) ? PICK(300, 3000, 12000) : longest_ns);
    delay.target = draw(size);
    if (delay.kind == POLLS)
        delay.count = ns / 100;
    else if (delay.kind >= BURST)
        delay.count = 1 + draw(MAX_BURST);
    else if (delay.kind != NO_DELAY)
        delay.ns = delay.kind == SLEEP ? ns / 1000 * 1000 : ns;
    return delay;
}

static void pass(const delay_t *delay)
{
    if (delay->kind == SLEEP) {
        usleep(delay->ns / 1000);
    } else if (delay->kind == COMPUTE) {
        rmasim_compute(delay->ns * 1e-9);
    } else if (delay->kind == CLOCK_LOOP || delay->kind == SERVING_LOOP) {
        for (int64_t end = now() + delay->ns; now() < end;)
            if (delay->kind == SERVING_LOOP)
                probe_nothing();
    } else if (delay->kind == POLLS) {
        for (int i = 0; i < delay->count; i++)
            probe_nothing();
    } else if (delay->kind == BURST) {
        begin_access(data, delay->target);
        for (int i = 0; i < delay->count; i++) {
            MPI_Aint at = displacement(data, delay->target, BURSTS + rank * MAX_BURST + i);
            MPI_Put(&rank, 1, MPI_INT, delay->target, at, 1, MPI_INT, data->win);
        }
        end_access(data, delay->target, true);
    } else if (delay->kind == EPOCHS) {
        for (int i = 0; i < delay->count; i++)
            write_cell(data, PUT, delay->target, BURSTS + rank * MAX_BURST + i, rank);
    }
}

/* Drawing a tree of signals */

static int draw_write(const window_t *w, int origin, int target)
{
    if (reaches(w, origin, target) && draw(3))
        return PICK(STORE, C11_STORE);
    return PICK(PUT, PUT, ACCUMULATE, FETCH_AND_ADD, SWAP);
}

/* A way to watch a flag that does not conflict with the way in which it is raised. */
static int draw_read(signal_t *s, int waiter)
{
    if (s->raise == SEND)
        return PICK(TEST, TEST, PROBE, RECEIVE);
    if (s->raise == UNLOCK)
        return LOCK;
    if (reaches(flags, waiter, s->flag_home) && draw(4))
        return PICK(LOAD, C11_LOAD);
    if (flags->epoch == EXCLUSIVE_LOCKS)
        return PICK(GET, GET, FETCH, COMPARE);
    if (s->raise <= C11_STORE)
        return PICK(GET, FETCH);
    /* Only a load may watch a put. Loads, which the signal's other waiters may have drawn, can watch anything. */
    if (s->raise == PUT)
        s->raise = ACCUMULATE;
    return s->raise == SWAP ? PICK(COMPARE, COMPARE, FETCH) : FETCH;
}

static void draw_wait(int signal, int waiter)
{
    signal_t *s = &signals[signal];
    wait_t *wait = &waits[waiter];
    *wait = (wait_t){.signal = signal, .read = draw_read(s, waiter)};
    wait->data_read = PICK(LOAD, LOAD, GET, FETCH);
    if (wait->read <= C11_LOAD || !draw(3))
        wait->calls = draw(3) ? PICK(SYNCS, SYNCS, PROBES, FLUSHES, YIELDS) : 1 + draw(READS_CLOCK - 1);
    if (!draw(4))
        wait->calls |= READS_CLOCK;
    /* Whoever takes an exclusive lock again at once may keep the sender out. */
    if (flags->epoch == EXCLUSIVE_LOCKS || !draw(3))
        wait->work_ns = 101 + draw(1900);
    if (!draw(4))
        wait->patience = 1 + draw(PICK(10, 100, 1000));
    wait->serve_every = PICK(1, 3, 16, 64);
    wait->reads_clock = draw(2);
    if (wait->read >= GET && wait->read <= COMPARE)
        serves[s->flag_home] = busy[s->flag_home] = true;
    wait->fetches_data = s->is_watched || (s->write != PUT && s->write != SEND && data->epoch == LOCK_ALL && !draw(4));
    busy[s->data_home] |= wait->fetches_data;
    if (s->is_watched) {
        wait->calls = SYNCS;
        wait->work_ns = wait->patience = 0;
        wait->serve_every = 64;
    }
}

/* Makes some signals one of two close races, which chance alone seldom draws. */
static void draw_close_race(signal_t *s, int waiter)
{
    if (!draw(flags->epoch == SHARED_LOCKS ? 2 : 10)) {
        /* A store, which takes no time, right after many operations. */
        s->flag_home = s->sender;
        s->raise = PICK(STORE, C11_STORE, C11_STORE);
        s->write = PICK(PUT, ACCUMULATE);
        s->delay = (delay_t){.kind = EPOCHS, .count = 1 + draw(MAX_BURST), .target = s->data_home};
        s->writes_first = s->reads_clock = false;
    } else if (flags->epoch == LOCK_ALL && data->epoch == LOCK_ALL && !draw(6)) {
        /* Data that changes just before the flag, after a loop has fetched it many times. */
        s->flag_home = waiter;
        s->data_home = s->sender;
        s->raise = s->write = ACCUMULATE;
        s->delay = (delay_t){.kind = SERVING_LOOP, .ns = 30000 + draw(600000 / size)};
        s->writes_first = false;
        s->is_watched = true;
    }
}

static void draw_signal(signal_t *s, int sender, int first_waiter)
{
    *s = (signal_t){.sender = sender, .value = 1 + draw(1000000)};
    int anyone = draw(size);
    s->flag_home = PICK(sender, sender, first_waiter, first_waiter, anyone);
    s->raise = draw(4) ? draw_write(flags, sender, s->flag_home) : PICK(SEND, SEND, UNLOCK);
    if (s->raise == UNLOCK)
        s->flag_home = first_waiter; /* so that no two signals share a lock */
    anyone = draw(size);
    s->data_home = PICK(sender, first_waiter, anyone);
    s->write = draw(8) ? draw_write(data, sender, s->data_home) : SEND;
    s->delay = draw_delay(600000 / size);
    s->writes_first = !draw(3);
    s->reads_clock = !draw(3);
    draw_close_race(s, first_waiter);
    serves[s->data_home] = true;
    if (s->raise > C11_STORE && s->raise != SEND)
        serves[s->flag_home] = true;
    if (s->delay.kind >= BURST)
        serves[s->delay.target] = busy[s->delay.target] = true;
}

static void draw_tree(void)
{
    int order[MAX_RANKS] = {0};
    unsigned known[MAX_RANKS] = {0};
    for (int i = 0; i < size; i++) {
        int place = draw(i + 1);
        order[i] = order[place];
        order[place] = i;
        serves[i] = busy[i] = false;
        waits[i].signal = -1;
    }
    bool is_chain = draw(2);
    int most_waiters = PICK(1, 1, 3, MAX_RANKS);
    signal_count = 0;
    for (int reached = 1; reached < size; signal_count++) {
        signal_t *s = &signals[signal_count];
        draw_signal(s, order[is_chain ? reached - 1 : draw(reached)], order[reached]);
        s->after = known[s->sender] |= 1U << signal_count;
        for (int waiters = 1 + draw(most_waiters); waiters > 0 && reached < size; waiters--, reached++) {
            draw_wait(signal_count, order[reached]);
            known[order[reached]] = s->after;
        }
    }
}

/* Playing it */

/* Returns when the lock is held, even if the library takes locks late. */
static void take_gate(int type, int target)
{
    int unused;
    MPI_Win_lock(type, target, 0, gates);
    MPI_Get(&unused, 1, MPI_INT, target, 0, 1, MPI_INT, gates);
    MPI_Win_flush(target, gates);
}

static void send_to_waiters(int signal, int tag, MPI_Request *requests, int *count_p)
{
    for (int waiter = 0; waiter < size; waiter++)
        if (waits[waiter].signal == signal)
            MPI_Isend(&signals[signal].value, 1, MPI_INT, waiter, tag, WORLD, &requests[(*count_p)++]);
}

static raised_t send_signal(int signal)
{
    const signal_t *s = &signals[signal];
    MPI_Request requests[2 * MAX_RANKS];
    int request_count = 0;
    int64_t began = now();
    raised_t raised = {.earliest = began + s->delay.ns};
    if (!s->writes_first)
        pass(&s->delay);
    if (s->write == SEND)
        send_to_waiters(signal, DATA_TAG, requests, &request_count);
    else
        write_cell(data, s->write, s->data_home, DATA + signal, s->value);
    if (s->writes_first)
        pass(&s->delay);
    if (s->reads_clock) {
        int64_t time = now();
        expect_order("a delay is shorter than stated", raised.earliest, time);
        raised.earliest = time;
    }
    if (s->raise == SEND)
        send_to_waiters(signal, SIGNAL_TAG, requests, &request_count);
    else if (s->raise == UNLOCK)
        MPI_Win_unlock(s->flag_home, gates);
    else if (s->raise == C11_STORE && flags->epoch == SHARED_LOCKS)
        atomic_store((atomic_int *)address(flags, rank, FLAGS + signal), 1); /* outside any epoch */
    else
        write_cell(flags, s->raise, s->flag_home, FLAGS + signal, 1);
    for (int i = 0; i < request_count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    raised.done = now();
    expect_order("a signal is complete before its delay is over", raised.earliest, raised.done);
    NOTE("signal %d, from %lld to %lld: %s of %d, data by %s at rank %d, raised by %s at rank %d", signal,
         (long long)began, (long long)raised.done, delay_names[s->delay.kind], s->delay.ns + s->delay.count,
         write_names[s->write], s->data_home, write_names[s->raise], s->flag_home);
    return raised;
}

static bool is_raised(const wait_t *wait, MPI_Request *request)
{
    const signal_t *s = &signals[wait->signal];
    int found = true, value;
    if (wait->read <= COMPARE)
        return read_cell(flags, wait->read, s->flag_home, FLAGS + wait->signal);
    if (wait->read == LOCK) {
        take_gate(MPI_LOCK_SHARED, s->flag_home);
        MPI_Win_unlock(s->flag_home, gates);
    } else if (wait->read == TEST) {
        MPI_Test(request, &found, MPI_STATUS_IGNORE);
    } else {
        if (wait->read == PROBE)
            MPI_Iprobe(s->sender, SIGNAL_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        if (found)
            MPI_Recv(&value, 1, MPI_INT, s->sender, SIGNAL_TAG, WORLD, MPI_STATUS_IGNORE);
    }
    return found;
}

static void finish_turn(const wait_t *wait, int64_t turns)
{
    if (wait->calls & SYNCS && flags->epoch == LOCK_ALL)
        sync_window(flags);
    if (wait->calls & FLUSHES && flags->epoch == LOCK_ALL)
        MPI_Win_flush(rank, flags->win);
    if (wait->calls & PROBES || (serves[rank] && turns % wait->serve_every == 0))
        probe_nothing();
    if (wait->calls & YIELDS)
        sched_yield();
    if (wait->work_ns)
        rmasim_compute(wait->work_ns * 1e-9);
    if (wait->patience && turns >= wait->patience)
        usleep(1);
}

static void check_data(const wait_t *wait)
{
    /* The latest first, since it is the likeliest to be stale. */
    for (int i = wait->signal; i >= 0; i--) {
        const signal_t *s = &signals[i];
        int value;
        if (!(signals[wait->signal].after & 1U << i) || (s->write == SEND && i != wait->signal))
            continue;
        if (s->write == SEND)
            MPI_Recv(&value, 1, MPI_INT, s->sender, DATA_TAG, WORLD, MPI_STATUS_IGNORE);
        else
            value = read_data(wait->data_read, s->data_home, DATA + i);
        expect("data that was written before the signal", value, s->value);
        NOTE("saw %d of signal %d", value, i);
    }
}

static waited_t await_signal(const wait_t *wait)
{
    static int message;
    const signal_t *s = &signals[wait->signal];
    MPI_Request request = MPI_REQUEST_NULL;
    waited_t waited = {.began = now()};
    if (wait->read == TEST)
        MPI_Irecv(&message, 1, MPI_INT, s->sender, SIGNAL_TAG, WORLD, &request);
    for (;;) {
        int64_t time = wait->calls & READS_CLOCK ? now() : 0;
        bool raised = is_raised(wait, &request);
        if (wait->fetches_data) {
            int value = read_cell(data, FETCH, s->data_home, DATA + wait->signal);
            if (raised)
                expect("data that the last turn fetched", value, s->value);
        }
        if (raised)
            break;
        waited.last_miss = time;
        finish_turn(wait, ++waited.turns);
    }
    if (wait->reads_clock)
        waited.left = now();
    check_data(wait);
    if (!wait->reads_clock)
        waited.left = now();
    NOTE("wait for signal %d, from %lld to %lld: %lld turns of %s, calls %d, work %d, patience %d", wait->signal,
         (long long)waited.began, (long long)waited.left, (long long)waited.turns, read_names[wait->read], wait->calls,
         wait->work_ns, wait->patience);
    return waited;
}

/* The first two, with those of the sender, make a chain last at least as long as the sum of its stated work. */
static void check_times(const wait_t *wait, const waited_t *waited, const raised_t *raised)
{
    expect_order("a wait ends before its signal", raised->earliest, waited->left);
    expect_order("a loop is shorter than its work", waited->began + waited->turns * wait->work_ns, waited->left);
    if (wait->read <= COMPARE)
        expect_order("a turn misses a flag that was raised before it", waited->last_miss, raised->done);
    /* Only a loop that needs no other rank has a bound: 1 us, two turns, and others' operations to serve. */
    if (wait->read <= C11_LOAD && flags->epoch == LOCK_ALL && wait->reads_clock && !wait->fetches_data && !busy[rank]) {
        int64_t visible = raised->done > waited->began ? raised->done : waited->began;
        int64_t turn = 8 * poll_time + wait->work_ns + (wait->patience ? 1000 : 0);
        expect_order("a loop of loads ends long after its signal", waited->left,
                     visible + 1000 + 2 * turn + (serves[rank] ? size * round_trip : 0));
    }
}

static void play_tree(void)
{
    raised_t raised[MAX_RANKS] = {0};
    waited_t waited = {0};
    draw_tree();
    for (int i = 0; i < signal_count; i++)
        if (signals[i].sender == rank && signals[i].raise == UNLOCK)
            take_gate(MPI_LOCK_EXCLUSIVE, signals[i].flag_home);
    MPI_Barrier(WORLD);
    if (waits[rank].signal >= 0)
        waited = await_signal(&waits[rank]);
    for (int i = 0; i < signal_count; i++)
        if (signals[i].sender == rank)
            raised[i] = send_signal(i);
    MPI_Allreduce(MPI_IN_PLACE, raised, 2 * MAX_RANKS, MPI_INT64_T, MPI_SUM, WORLD);
    if (waits[rank].signal >= 0)
        check_times(&waits[rank], &waited, &raised[waits[rank].signal]);
}

/* A lock around a counter */

/* Returns the turns that it took. The ranks that hold the lock's words and the counter serve others meanwhile. */
static int acquire(int lock, int home, int counter_home)
{
    int turns = 0, ticket = 0;
    if (lock == WINDOW_LOCK) {
        begin_access(data, counter_home);
        data->epoch = LOCK_ALL; /* accesses need no lock of their own until the release */
        return 0;
    }
    if (lock == C11_LOCK)
        ticket = atomic_fetch_add((atomic_int *)address(flags, home, TICKETS), 1);
    else if (lock == TICKET_LOCK)
        ticket = write_cell(flags, FETCH_AND_ADD, home, TICKETS, 1);
    while (lock == SWAP_LOCK ? write_cell(flags, SWAP, home, SERVING, 1) != 0
                             : read_cell(flags, lock == C11_LOCK ? C11_LOAD : FETCH, home, SERVING) != ticket) {
        turns++;
        if (lock == C11_LOCK)
            sync_window(flags);
        if (rank == home || rank == counter_home)
            probe_nothing();
    }
    return turns;
}

static void release(int lock, int home, int counter_home)
{
    int zero = 0, one = 1, old;
    if (lock == WINDOW_LOCK) {
        data->epoch = EXCLUSIVE_LOCKS;
        end_access(data, counter_home, true);
    } else if (lock == C11_LOCK) {
        atomic_fetch_add((atomic_int *)address(flags, home, SERVING), 1);
    } else if (lock == TICKET_LOCK) {
        write_cell(flags, FETCH_AND_ADD, home, SERVING, 1);
    } else {
        MPI_Compare_and_swap(&zero, &one, &old, MPI_INT, home, displacement(flags, home, SERVING), flags->win);
        MPI_Win_flush(home, flags->win);
    }
}

static void play_lock(int lock)
{
    int home = draw(size), counter_home = draw(size);
    delay_t before[MAX_RANKS] = {0}, inside[MAX_RANKS] = {0};
    bool is_direct[MAX_RANKS] = {0};
    if (lock != WINDOW_LOCK && flags->flavor == SHARED && one_host() && draw(4))
        lock = C11_LOCK;
    for (int i = 0; i < size; i++) {
        before[i] = draw_delay(20000);
        inside[i] = draw_delay(20000);
        before[i].target = inside[i].target = counter_home;
        is_direct[i] = reaches(data, i, counter_home) && draw(3);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < ACQUISITIONS; i++) {
        pass(&before[rank]);
        int turns = acquire(lock, home, counter_home);
        int count = read_data(is_direct[rank] ? LOAD : GET, counter_home, COUNTER);
        pass(&inside[rank]);
        write_cell(data, is_direct[rank] ? STORE : PUT, counter_home, COUNTER, count + 1);
        release(lock, home, counter_home);
        NOTE("%s lock released at %lld: saw %d after %d turns", lock_names[lock], (long long)now(), count, turns);
    }
    MPI_Barrier(WORLD);
    expect("the counter under a lock", read_data(GET, counter_home, COUNTER), size * ACQUISITIONS);
}

static void play_round(void)
{
    bool is_tree = draw(4);
    int lock = PICK(TICKET_LOCK, SWAP_LOCK, WINDOW_LOCK);
    int flags_epoch =
        is_tree ? PICK(LOCK_ALL, LOCK_ALL, LOCK_ALL, LOCK_ALL, SHARED_LOCKS, SHARED_LOCKS, EXCLUSIVE_LOCKS) : LOCK_ALL;
    int data_epoch = PICK(LOCK_ALL, SHARED_LOCKS, EXCLUSIVE_LOCKS);
    bool has_window_lock = !is_tree && lock == WINDOW_LOCK;
    flags = data = &windows[0];
    open_window(flags, flags_epoch);
    if (has_window_lock || draw(2)) {
        data = &windows[1];
        open_window(data, has_window_lock ? EXCLUSIVE_LOCKS : data_epoch);
    }
    if (is_tree)
        play_tree();
    else
        play_lock(lock);
    if (data != flags)
        close_window(data);
    close_window(flags);
}

/* The round trip is between the first rank and the last, which are on different hosts if any are. */
static void measure_costs(void)
{
    int64_t began = now();
    pass(&(delay_t){.kind = POLLS, .count = 16});
    poll_time = (now() - began) / 16;
    MPI_Barrier(WORLD);
    began = now();
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, size - 1, DATA_TAG, WORLD);
    if (rank == 0 || rank == size - 1)
        MPI_Recv(NULL, 0, MPI_INT, size - 1 - rank, DATA_TAG, WORLD, MPI_STATUS_IGNORE);
    if (rank == size - 1)
        MPI_Send(NULL, 0, MPI_INT, 0, DATA_TAG, WORLD);
    round_trip = now() - began;
    MPI_Bcast(&round_trip, 1, MPI_INT64_T, 0, WORLD);
}

int main(int argc, char **argv)
{
    static char own_notes[2048 * ROUNDS], all_notes[MAX_RANKS][sizeof own_notes];
    int *gate_memory;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (argc != 2 || size < 2 || size > MAX_RANKS) {
        fprintf(stderr, "usage: random_order SEED, on 2 to %d ranks\n", MAX_RANKS);
        MPI_Abort(WORLD, 2);
    }
    state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15U;
    notes = fmemopen(own_notes, sizeof own_notes - 1, "w");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
    MPI_Allreduce(&rank, &host_of[rank], 1, MPI_INT, MPI_MIN, host);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, host_of, 1, MPI_INT, WORLD);
    MPI_Win_allocate(16, 1, MPI_INFO_NULL, WORLD, &gate_memory, &gates);
    measure_costs();

    for (round_number = 0; round_number < ROUNDS; round_number++)
        play_round();

    fclose(notes);
    MPI_Gather(own_notes, sizeof own_notes, MPI_CHAR, all_notes, sizeof own_notes, MPI_CHAR, 0, WORLD);
    if (rank == 0) {
        for (int i = 0; i < size; i++)
            fputs(all_notes[i], stdout);
        puts("finished");
    }
    MPI_Win_free(&gates);
    MPI_Comm_free(&host);
    MPI_Finalize();
    return 0;
}
