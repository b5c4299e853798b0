/* Pairs of programs that differ in one synchronization, on 4 ranks of one host or more. Usage: races legal|racy.
 * A comment names the two lines of each race, or the one if they are the same. With a star it takes -fsanitize=thread.
 */
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { CELLS = 64, FLAG = 32, OTHER_FLAG = 40, PAIR = 4 };

static bool racy;
static int rank, *cells, given[CELLS], got[CELLS];
static volatile int sink;
static MPI_Win win;

static void hand_over(int from, int to)
{
    if (rank == from)
        MPI_Send(NULL, 0, MPI_INT, to, 0, WORLD);
    if (rank == to)
        MPI_Recv(NULL, 0, MPI_INT, from, 0, WORLD, IGNORE);
}

static void let_others_pass(void)
{
    int found;
    for (double end = MPI_Wtime() + 2e-3; MPI_Wtime() < end; usleep(50))
        MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, IGNORE);
}

static void open_window(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Win_allocate(CELLS * sizeof(int), sizeof(int), info, WORLD, &cells, &win);
    MPI_Info_free(&info);
    memset(cells, 0, CELLS * sizeof(int));
    MPI_Barrier(WORLD);
}

static void open_passive(void)
{
    open_window("same_size", "true");
    MPI_Win_lock_all(0, win);
}

static void close_passive(void)
{
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void complete_at_target(void)
{
    open_passive();
    if (rank == 0) {
        MPI_Request request;
        MPI_Rput(given, PAIR, MPI_INT, 1, 0, PAIR, MPI_INT, win, &request); /* race: request */
        MPI_Wait(&request, IGNORE);
        given[0]++;
        (racy ? MPI_Win_flush_local : MPI_Win_flush)(1, win);
        MPI_Get(got, PAIR, MPI_INT, 1, 0, PAIR, MPI_INT, win); /* race: request */
    }
    close_passive();
}

static void buffers(void)
{
    open_passive();
    if (rank == 0) {
        MPI_Put(given, PAIR, MPI_INT, 1, 0, PAIR, MPI_INT, win); /* race: changed */
        MPI_Win_flush_local(racy ? 2 : 1, win);
        given[1]++; /* race*: changed */
        MPI_Win_flush_all(win);

        int *heap = malloc(1 << 20);
        heap[0] = 1;
        MPI_Put(heap, 1, MPI_INT, 1, 8, 1, MPI_INT, win); /* race: freed */
        MPI_Win_flush(racy ? 2 : 1, win);
        free(heap); /* race: freed */
        MPI_Win_flush_all(win);

        MPI_Get(got, PAIR, MPI_INT, 1, 16, PAIR, MPI_INT, win); /* race: sent */
        MPI_Win_flush_local(racy ? 2 : 1, win);
        MPI_Send(got, PAIR, MPI_INT, 1, 0, WORLD); /* race: sent */
        MPI_Win_flush_all(win);

        MPI_Get(got, PAIR, MPI_INT, 1, 16, PAIR, MPI_INT, win); /* race*: copied */
        MPI_Win_flush_local(racy ? 2 : 1, win);
        memcpy(given, got, sink + 1); /* race*: copied */
    }
    if (rank == 1)
        MPI_Recv(got, PAIR, MPI_INT, 0, 0, WORLD, IGNORE);
    close_passive();
}

static void buffers_in_place(void)
{
    open_passive();
    if (rank == 0) {
        int expected = 5;
        MPI_Compare_and_swap(given, &expected, &expected, MPI_INT, 1, FLAG, win);
        let_others_pass();
        MPI_Win_flush(1, win);
        MPI_Get(got, 1, MPI_INT, 1, racy ? 2 : 1, 1, MPI_INT, win); /* race: gathered */
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, cells, 1, MPI_INT, WORLD); /* race: gathered */
    close_passive();
}

static void columns(void)
{
    MPI_Datatype column;
    MPI_Type_vector(8, 1, 8, MPI_INT, &column);
    MPI_Type_commit(&column);
    open_window("same_size", "true");
    MPI_Win_fence(0, win);
    if (rank == 1)
        MPI_Put(given, 8, MPI_INT, 0, 1, 1, column, win); /* race: column */
    if (rank == 2)
        MPI_Put(given, racy ? 1 : 6, MPI_INT, 0, racy ? 57 : 58, racy ? 1 : 6, MPI_INT, win); /* race: column */
    for (int row = 0; rank == 0 && row < 8; row++)
        cells[8 * row] = row;
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Type_free(&column);
}

static void accumulates(void)
{
    open_window("accumulate_ordering", racy ? "none" : "waw");
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPI_Accumulate(given, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win);     /* race: ordering */
        MPI_Accumulate(given, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, win); /* race: ordering */
        MPI_Accumulate(given, 1, MPI_INT, 1, 4, 1, MPI_INT, MPI_SUM, win);     /* race: operation */
    }
    if (rank == 2)
        MPI_Fetch_and_op(given, got, MPI_INT, 1, 4, racy ? MPI_MAX : MPI_NO_OP, win); /* race: operation */
    close_passive();
}

static void overlapping_windows(void)
{
    MPI_Win second;
    open_passive();
    MPI_Win_create(cells + PAIR, PAIR * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &second);
    MPI_Win_lock_all(0, second);
    if (rank == 0)
        MPI_Accumulate(given, 1, MPI_INT, 1, PAIR, 1, MPI_INT, MPI_SUM, win); /* race: overlap */
    if (rank == 2)
        MPI_Accumulate(given, 1, MPI_INT, 1, !racy, 1, MPI_INT, MPI_SUM, second); /* race: overlap */
    MPI_Win_unlock_all(second);
    MPI_Win_free(&second);
    close_passive();
}

/* A lock may be lazy, so it guards another rank's memory only once an operation under it is complete. */
static void lock_as_mutex(void)
{
    open_window("same_size", "true");
    if (rank == 1 || rank == 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        if (!racy) {
            MPI_Get(got, PAIR, MPI_INT, 0, 0, PAIR, MPI_INT, win);
            MPI_Win_flush(0, win);
        }
        MPI_Win_lock(MPI_LOCK_SHARED, 3, 0, win);
        MPI_Put(given, PAIR, MPI_INT, 3, 0, PAIR, MPI_INT, win); /* race: lazy */
        MPI_Win_unlock(3, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
}

static void fence_that_only_opens(void)
{
    open_window("same_size", "true");
    if (rank == 0)
        cells[0] = 1;
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Put(given, PAIR, MPI_INT, 0, 8, PAIR, MPI_INT, win); /* race*: noprecede */
        MPI_Win_unlock(0, win);
    }
    MPI_Win_fence(racy ? MPI_MODE_NOPRECEDE : 0, win);
    if (rank == 2)
        MPI_Get(got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    if (rank == 0)
        sink = cells[8]; /* race*: noprecede */
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_free(&win);
}

static void detach(void)
{
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, got, sizeof got);
    MPI_Get_address(got, &address);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Put(given, 1, MPI_INT, 0, address, 1, MPI_INT, win); /* race: detach */
        MPI_Win_unlock(0, win);
    }
    if (!racy)
        hand_over(1, 0);
    MPI_Win_detach(win, got); /* race: detach */
    MPI_Win_free(&win);
}

static void set_flag(int target, int cell)
{
    static const int one = 1;
    MPI_Put(&one, 1, MPI_INT, target, cell, 1, MPI_INT, win);
    MPI_Win_flush(target, win);
}

/* The second flag is set before its loop begins, which then never turns. The order reaches rank 2's get by loads alone.
 */
static void polled_flags(void)
{
    volatile int *flags = cells;
    int found;
    open_passive();
    if (rank == 0) {
        MPI_Put(given, PAIR, MPI_INT, 3, 0, PAIR, MPI_INT, win); /* race: flag */
        if (!racy)
            MPI_Win_flush(3, win);
        set_flag(1, FLAG);
    }
    if (rank == 1) {
        while (!flags[FLAG]) {
            MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, IGNORE);
            MPI_Win_sync(win);
        }
        set_flag(2, OTHER_FLAG);
    }
    if (rank == 2) {
        let_others_pass();
        while (!flags[OTHER_FLAG])
            MPI_Win_sync(win);
        MPI_Get(got, PAIR, MPI_INT, 3, 0, PAIR, MPI_INT, win); /* race: flag */
    }
    MPI_Barrier(WORLD);
    close_passive();
}

/* A load after the loop is no poll, though it reads one word beside MPI_Win_sync. */
static void data_after_flag(void)
{
    volatile int *flags = cells;
    int found;
    open_passive();
    if (rank == 0) {
        MPI_Put(given, 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* race*: data */
        if (!racy)
            MPI_Win_flush(1, win);
        set_flag(1, FLAG);
    }
    if (rank == 1) {
        while (!flags[FLAG]) {
            MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, IGNORE);
            MPI_Win_sync(win);
        }
        MPI_Win_sync(win);
        sink = cells[0]; /* race*: data */
    }
    close_passive();
}

__attribute__((noinline)) static int peek(int cell)
{
    int value;
    memcpy(&value, &cells[cell], sizeof value);
    return value;
}

/* The loop never turns, has its load in another function, and calls libc. */
static void flag_behind_function(void)
{
    open_passive();
    if (rank == 0) {
        MPI_Put(given, 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* race*: peeked */
        if (!racy)
            MPI_Win_flush(1, win);
        set_flag(1, FLAG);
    }
    if (rank == 1) {
        let_others_pass();
        while (!peek(FLAG)) {
            sink = getpid();
            MPI_Win_sync(win);
        }
        sink = cells[0]; /* race*: peeked */
    }
    close_passive();
}

/* A flag in a shared window, whose loop never turns, orders the operations on another window. */
static void flag_beside_window(void)
{
    MPI_Comm host;
    MPI_Win shared;
    MPI_Aint bytes;
    atomic_int *flag;
    int size, unit;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size);
    MPI_Win_allocate_shared(sizeof *flag, sizeof *flag, MPI_INFO_NULL, host, &flag, &shared);
    atomic_store(flag, 0);
    MPI_Win_shared_query(shared, 0, &bytes, &unit, &flag);
    open_passive();
    if (rank == 0) {
        MPI_Put(given, PAIR, MPI_INT, 3, 0, PAIR, MPI_INT, win); /* race: beside */
        (racy ? MPI_Win_flush_local : MPI_Win_flush)(3, win);
        atomic_store(flag, 1);
    }
    let_others_pass();
    if (rank == 1 && size > 1) {
        while (!atomic_load(flag))
            ;
        MPI_Get(got, PAIR, MPI_INT, 3, 0, PAIR, MPI_INT, win); /* race: beside */
    }
    MPI_Barrier(WORLD);
    close_passive();
    MPI_Win_free(&shared);
    MPI_Comm_free(&host);
}

static void shared_memory(void)
{
    MPI_Comm host;
    MPI_Aint bytes;
    int own, size, unit;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &own);
    MPI_Comm_size(host, &size);
    MPI_Win_allocate_shared(own ? 0 : CELLS * sizeof(int), sizeof(int), MPI_INFO_NULL, host, &cells, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &cells);
    volatile int *flags = cells;
    atomic_int *lock = (atomic_int *)&cells[OTHER_FLAG];
    if (own == 0)
        memset(cells, 0, bytes);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(host);
    for (int turn = 0; own < 2 && size > 1 && turn < 6; turn++) {
        while (flags[FLAG] != 2 * turn + own)
            MPI_Win_sync(win);
        cells[0]++;
        MPI_Win_sync(win);
        flags[FLAG] = 2 * turn + own + 1;
    }
    while (!racy && atomic_exchange(lock, 1))
        ;
    cells[1]++; /* race*: shared */
    atomic_store(lock, 0);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    racy = argc > 1 && strcmp(argv[1], "racy") == 0;
    void (*const programs[])(void) = {complete_at_target,
                                      buffers,
                                      buffers_in_place,
                                      columns,
                                      accumulates,
                                      overlapping_windows,
                                      lock_as_mutex,
                                      fence_that_only_opens,
                                      detach,
                                      polled_flags,
                                      data_after_flag,
                                      flag_behind_function,
                                      flag_beside_window,
                                      shared_memory};
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        programs[i]();
    MPI_Finalize();
    return 0;
}
