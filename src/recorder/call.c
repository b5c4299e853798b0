/* The start and the end of a run and of each call. */
#include "command/polls.h"
#include "recorder/wrap.h"
#include "stack/walk.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* CPU time takes a system call to read, so a gap up to this counts as computation in full. */
#define SHORT_GAP (50 * SIMTIME_US)

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    bool is_inside;
    char mark;
} thread;

static struct {
    atomic_bool is_busy;
    const void *thread; /* of the latest call */
    call_t call;
    void *return_address;
    uint32_t site; /* once it has noted something */
    bool has_noted;
    simtime_t entered, left, compute;
    simtime_t sampled, sampled_cpu; /* both clocks at one moment */
    simtime_t clock_cost;
    time_t epoch;
} now;

/* The current row of polls. The first of each function is noted at once, and further ones are counted. */
static struct {
    poll_row_t functions;
    entry_t counted;
    void *return_address; /* of the call that names those */
    simtime_t began;
} row;

static simtime_t read_clock(clockid_t clock, time_t epoch)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (time.tv_sec - epoch) * SIMTIME_SECOND + time.tv_nsec * SIMTIME_NS;
}

simtime_t call_clock(void)
{
    return read_clock(CLOCK_MONOTONIC, now.epoch);
}

static simtime_t clamp(simtime_t time, simtime_t most)
{
    return time < 0 ? 0 : time > most ? most : time;
}

/* A long gap may hold time in which the thread did not run. */
static simtime_t computed_since_call(void)
{
    simtime_t gap = clamp(now.entered - now.left - now.clock_cost, SIMTIME_LIMIT);
    if (gap <= SHORT_GAP || now.thread != &thread.mark)
        return gap;
    return clamp(read_clock(CLOCK_THREAD_CPUTIME_ID, 0) - now.sampled_cpu - (now.left - now.sampled), gap);
}

static void announce_site(const stack_path_t *path, uint32_t number)
{
    entry_t entry = entry_of(COMMAND_SITE);
    char *callers = stack_encode(path, &entry.command.data_bytes);
    if (!callers)
        out_of_memory();
    entry.text = callers;
    entry.command.new_site = (int32_t)number;
    part_write(&entry);
    free(callers);
}

/* Only the merge can tell where a path ends, so this takes the whole stack. */
static uint32_t find_site(void *return_address)
{
    static handles_t sites;
    static uintptr_t count;
    stack_path_t path;
    stack_walk(&path, return_address, NULL);
    uintptr_t number = (uintptr_t)handles_get(&sites, HANDLE_KEY(path.id));
    if (!number && path.count && count < MAX_OWN_SITES) {
        handles_set(&sites, HANDLE_KEY(path.id), (void *)(number = ++count));
        announce_site(&path, number);
    }
    return (uint32_t)number;
}

bool call_is_between(void)
{
    return now.thread == &thread.mark && !thread.is_inside;
}

static atomic_bool threads_have_met;

bool call_enter(call_t call, void *return_address)
{
    if (thread.is_inside || !part_is_open())
        return false;
    if (atomic_exchange_explicit(&now.is_busy, true, memory_order_acquire)) {
        /* A missing clock read or sleep does no harm. */
        threads_have_met |= call != CALL_Wtime && call != CALL_NONE;
        return false;
    }
    thread.is_inside = true;
    now.entered = call_clock();
    now.compute += computed_since_call();
    now.call = call;
    now.return_address = return_address;
    now.has_noted = false;
    return true;
}

void call_leave(void)
{
    now.left = call_clock();
    if (now.left - now.sampled > SHORT_GAP || now.thread != &thread.mark) {
        now.sampled_cpu = read_clock(CLOCK_THREAD_CPUTIME_ID, 0);
        now.sampled = now.left = call_clock();
    }
    now.thread = &thread.mark;
    thread.is_inside = false;
    atomic_store_explicit(&now.is_busy, false, memory_order_release);
}

static void write_counted(void)
{
    command_t *command = &row.counted.command;
    if (poll_is_spin(command->call, command->poll_calls)) {
        command->kind = ENTRY_SPIN;
        command->duration = now.left - row.began;
    }
    if (command->poll_calls)
        part_write(&row.counted);
    command->poll_calls = 0;
}

static void write_own(entry_t *entry)
{
    write_counted();
    entry->command.call = now.call;
    entry->command.site = now.site = now.has_noted ? now.site : find_site(now.return_address);
    entry->command.compute = clamp(now.compute, SIMTIME_LIMIT);
    entry->command.flags |= now.has_noted ? FLAG_CONTINUED : 0;
    part_write(entry);
    now.compute = 0;
    now.has_noted = true;
}

void call_note(entry_t *entry)
{
    if (now.compute <= POLL_LOOP_GAP && poll_row_find(&row.functions, now.call) != POLL_IS_FIRST)
        now.compute = 0;
    row.functions.count = 0;
    write_own(entry);
}

void call_note_poll(void)
{
    bool is_first = poll_row_add(&row.functions, now.call);
    if (is_first || now.compute > POLL_LOOP_GAP) {
        entry_t entry = entry_of(is_first && now.call == CALL_Wtime ? COMMAND_CLOCK : COMMAND_POLL);
        entry.command.poll_calls = !is_first;
        write_own(&entry);
        return;
    }
    command_t *command = &row.counted.command;
    if (!command->poll_calls)
        row.began = now.left;
    /* The stack is walked only when the call changes, since a slower loop would make fewer polls. */
    if (!command->poll_calls || (now.call != CALL_Wtime && now.return_address != row.return_address)) {
        row.return_address = now.return_address;
        *command = (command_t){COMMAND_POLL, .call = now.call, .site = find_site(now.return_address),
                               .request = NO_REQUEST, .poll_calls = command->poll_calls};
    }
    command->poll_calls++;
    now.compute = 0;
}

/* The two libraries have different handles, so the wrong recorder would crash the program. */
static void check_library(void)
{
#ifdef OPEN_MPI
    const char *foreign_symbol = "MPIR_Dup_fn";
#else
    const char *foreign_symbol = "ompi_mpi_comm_world";
#endif
    const int refused = 125;
    if (!dlsym(RTLD_DEFAULT, foreign_symbol))
        return;
    fputs("rmasim: the recorder was built for another MPI library than the program; see `rmasim record --help`\n",
          stderr);
    _exit(refused);
}

static int begin(int result, call_t call, void *return_address)
{
    int rank, ranks;
    thread.is_inside = false;
    if (result != MPI_SUCCESS || PMPI_Comm_rank(MPI_COMM_WORLD, &rank) || PMPI_Comm_size(MPI_COMM_WORLD, &ranks) ||
        !part_open(rank, ranks))
        return result;
    comms_begin();
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    now.epoch = start.tv_sec;
    now.clock_cost = SIMTIME_NEVER;
    for (int trial = 0; trial < 100; trial++) {
        simtime_t before = call_clock();
        now.clock_cost = clamp(call_clock() - before, now.clock_cost);
    }
    call_enter(call, return_address);
    now.compute = 0;
    entry_t entry = entry_of(COMMAND_INIT);
    call_note(&entry);
    call_leave();
    return result;
}

EXPORT int PMPI_Init(int *argc, char ***argv)
{
    FIND_REAL(PMPI_Init);
    if (thread.is_inside)
        return real(argc, argv);
    check_library();
    thread.is_inside = true;
    return begin(real(argc, argv), CALL_Init, __builtin_return_address(0));
}
EXPORT int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));

EXPORT int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    FIND_REAL(PMPI_Init_thread);
    if (thread.is_inside)
        return real(argc, argv, required, provided);
    check_library();
    thread.is_inside = true;
    return begin(real(argc, argv, required, provided), CALL_Init_thread, __builtin_return_address(0));
}
EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
    __attribute__((alias("PMPI_Init_thread")));

/* The part is closed first, as a launcher may end a rank at any time afterwards. */
EXPORT int PMPI_Finalize(void)
{
    FIND_REAL(PMPI_Finalize);
    if (call_enter(CALL_Finalize, __builtin_return_address(0))) {
        entry_t entry = entry_of(COMMAND_FINALIZE);
        if (threads_have_met)
            part_give_up("its threads called MPI at the same time, and a trace has one order for each rank");
        call_note(&entry);
        part_close();
        call_leave();
    }
    return real();
}
EXPORT int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));

EXPORT double PMPI_Wtime(void)
{
    FIND_REAL(PMPI_Wtime);
    if (call_enter(CALL_Wtime, __builtin_return_address(0))) {
        call_note_poll();
        call_leave();
    }
    return real();
}
EXPORT double MPI_Wtime(void) __attribute__((alias("PMPI_Wtime")));

/* The libraries' own does nothing. */
EXPORT int PMPI_Pcontrol(const int level, ...)
{
    if (call_enter(CALL_Pcontrol, __builtin_return_address(0))) {
        entry_t entry = entry_of(COMMAND_REGION);
        entry.command.level = level;
        call_note(&entry);
        call_leave();
    }
    return MPI_SUCCESS;
}
EXPORT int MPI_Pcontrol(int level, ...) __attribute__((alias("PMPI_Pcontrol")));
