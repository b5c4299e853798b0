/* Loops that wait on window memory, or read it a given number of times. Usage: spinning TOPIC.
 * Rank 1 prints how often its process was put to sleep, and then the microseconds that its loop took. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LATE_US = 5000, TURNS = 4000, HOLD_US = 20 };
enum { FLAG, NEXT, TAIL, COUNTER, CELLS };

static int rank, size;
static MPI_Win win;
static volatile long *cells;

static void expect(int condition)
{
    if (!condition)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static long update(long operand, int target, int cell, MPI_Op op)
{
    long old;
    MPI_Fetch_and_op(&operand, &old, MPI_LONG, target, cell, op, win);
    MPI_Win_flush(target, win);
    return old;
}

static long fetch(int target, int cell)
{
    return update(0, target, cell, MPI_NO_OP);
}

static void raise_flag(int delay_us, int target)
{
    usleep(delay_us);
    update(1, target, FLAG, MPI_REPLACE);
}

/* To read the flag again must not bring back the turns that were left out. */
static void wait_on(int target)
{
    if (rank == 0) {
        raise_flag(LATE_US, target);
        return;
    }
    while (!fetch(target, FLAG)) {
    }
    expect(fetch(target, FLAG) == 1);
}

static void own(void)
{
    wait_on(1);
}

static void other(void)
{
    wait_on(0);
}

static void message(void)
{
    int found = 0;
    if (rank == 0) {
        usleep(LATE_US);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        return;
    }
    while (!fetch(1, FLAG) && !found)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The value changes while rank 1 counts, the last time just before the end. */
static void counted(void)
{
    static const int pauses_us[] = {3000, 10, 2000, 2980};
    long last = 0;
    for (int i = 0; rank == 0 && i < 4; i++) {
        usleep(pauses_us[i]);
        update(1, 0, FLAG, MPI_SUM);
    }
    for (int turn = 0; rank == 1 && turn < TURNS; turn++) {
        long value = fetch(0, FLAG);
        expect(value >= last);
        last = value;
    }
    expect(rank == 0 || last >= 3);
}

/* A rank must see its own stores and writes, and a fetch that an unlock completes. */
static void stores(void)
{
    long last = -1;
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 397 == 0)
            cells[FLAG] = turn / 397;
        expect(fetch(rank, FLAG) == turn / 397);
    }
    for (int turn = 0; turn < TURNS; turn++) {
        if (turn % 397 == 0)
            update(turn / 397, 1 - rank, NEXT, MPI_REPLACE);
        expect(fetch(1 - rank, NEXT) == turn / 397);
    }
    MPI_Fetch_and_op(NULL, &last, MPI_LONG, 1 - rank, NEXT, MPI_NO_OP, win);
    MPI_Win_unlock_all(win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    expect(last == (TURNS - 1) / 397);
}

/* These epochs cost nothing under the ideal profile. */
static void epochs(void)
{
    if (rank == 0) {
        raise_flag(HOLD_US, 1);
        return;
    }
    while (!cells[FLAG]) {
        MPI_Win_unlock_all(win);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    }
}

/* Ranks take an MCS lock once each, in rank order. Cells hold a rank plus 1. */
static void queue_lock(void)
{
    usleep(3 * rank);
    long before = update(rank + 1, 0, TAIL, MPI_REPLACE);
    if (before) {
        update(rank + 1, (int)before - 1, NEXT, MPI_REPLACE);
        while (!fetch(rank, FLAG)) {
        }
    }
    expect(update(1, 0, COUNTER, MPI_SUM) == rank);
    usleep(rank ? HOLD_US : LATE_US);
    if (rank + 1 < size)
        update(1, (int)fetch(rank, NEXT) - 1, FLAG, MPI_REPLACE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static long sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } topics[] = {{"own", own},       {"other", other},   {"message", message},      {"counted", counted},
                  {"stores", stores}, {"epochs", epochs}, {"queue_lock", queue_lock}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(CELLS * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    memset((void *)cells, 0, CELLS * sizeof(long));
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof topics / sizeof *topics; i++) {
        if (argc != 2 || strcmp(argv[1], topics[i].name) != 0)
            continue;
        double start = MPI_Wtime();
        long slept = sleeps();
        topics[i].run();
        if (rank == 1)
            printf("%ld sleeps, %.3f\n", sleeps() - slept, 1e6 * (MPI_Wtime() - start));
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
