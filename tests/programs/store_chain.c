/* Each rank waits for its predecessor's flag, works for 5 ms, and raises its own flag by a plain store. Prints the
 * milliseconds until the last rank has done so.
 *
 * Usage: store_chain WINDOW WORK STORE WAIT
 *   WINDOW  shared, large-shared, allocate, large, create or dynamic
 *   WORK    stated or measured
 *   STORE   sync: MPI_Win_sync follows it; bare: a barrier does; midway: 5 ms more of work do
 *   WAIT    by loads, with sync, probe, sleep or nothing between them; or by fetch or get */
#include "cpu_clock.h"

#include <mpi.h>
#include <rmasim/rmasim.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORK_SECONDS 5e-3
enum { LARGE_BYTES = 1 << 20 };

static MPI_Win window;
static atomic_long *own_flag, *their_flag;
static MPI_Aint their_displacement;
static int predecessor;

static int is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static void work(const char *kind)
{
    if (is(kind, "stated")) {
        rmasim_compute(WORK_SECONDS);
        return;
    }
    for (double start = cpu_seconds(); cpu_seconds() - start < WORK_SECONDS;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

/* The flag lies in the middle of the window. */
static void make_window(const char *kind, int rank, int size)
{
    static atomic_long words[8];
    MPI_Aint bytes = strstr(kind, "large") ? LARGE_BYTES : (MPI_Aint)sizeof words;
    char *base = (char *)words;
    their_displacement = bytes / 2;
    if (strstr(kind, "shared")) {
        char *theirs;
        int unit;
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
        MPI_Win_shared_query(window, predecessor, &bytes, &unit, &theirs);
        their_flag = (atomic_long *)(theirs + bytes / 2);
    } else if (is(kind, "create")) {
        MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else if (is(kind, "dynamic")) {
        MPI_Aint address;
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_attach(window, base, bytes);
        MPI_Get_address(base + bytes / 2, &address);
        MPI_Sendrecv(&address, 1, MPI_AINT, (rank + 1) % size, 0, &their_displacement, 1, MPI_AINT, predecessor, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    }
    own_flag = (atomic_long *)(base + bytes / 2);
    *own_flag = 0;
}

static long look(const char *way)
{
    long value = 0;
    int found;
    if (is(way, "fetch") || is(way, "get")) {
        if (is(way, "get"))
            MPI_Get(&value, 1, MPI_LONG, predecessor, their_displacement, 1, MPI_LONG, window);
        else
            MPI_Fetch_and_op(NULL, &value, MPI_LONG, predecessor, their_displacement, MPI_NO_OP, window);
        MPI_Win_flush(predecessor, window);
        return value;
    }
    if (is(way, "probe"))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (is(way, "sleep"))
        usleep(10);
    MPI_Win_sync(window);
    return *their_flag;
}

static void wait_for_predecessor(const char *way)
{
    if (is(way, "nothing"))
        while (!*their_flag)
            continue;
    else
        while (!look(way))
            continue;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    predecessor = (rank + size - 1) % size;
    make_window(argv[1], rank, size);
    MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    if (rank > 0)
        wait_for_predecessor(argv[4]);
    work(argv[2]);
    *own_flag = 1;
    if (is(argv[3], "sync"))
        MPI_Win_sync(window);
    if (is(argv[3], "midway") && rank < size - 1)
        work(argv[2]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", (MPI_Wtime() - start) * 1e3);

    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
