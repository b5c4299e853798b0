/* Rank 0 works while rank 1 waits, so the race check can forget nothing. Usage: races_alone long|assert|abort|exit.
 * All but the first make a race, and fail before its operations have landed. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 60000 };

static int words[4];

static void repeat_passive(MPI_Win win)
{
    for (int step = 0; step < STEPS; step++)
        MPI_Accumulate(&words[3], 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    for (int step = 0; step < STEPS; step++) {
        MPI_Win_flush(0, win);
        MPI_Compare_and_swap(&words[0], &words[1], &words[3], MPI_INT, 0, 0, win);
    }
}

static void repeat_fences(void)
{
    int *cell;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_SELF, &cell, &win);
    MPI_Win_fence(0, win);
    for (int step = 0; step < STEPS; step++) {
        MPI_Get(&words[0], 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Get(&words[1], 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
    }
    MPI_Win_free(&win);
}

static void fail(const char *way, MPI_Win win)
{
    MPI_Put(&words[0], 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    MPI_Get(&words[1], 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    assert(strcmp(way, "assert") != 0);
    if (strcmp(way, "abort") == 0)
        abort();
    exit(3);
}

int main(int argc, char **argv)
{
    int rank, *cell;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock_all(0, win);
    if (rank == 0 && strcmp(argv[1], "long") != 0)
        fail(argv[1], win);
    if (rank == 0) {
        repeat_passive(win);
        MPI_Win_flush(0, win);
        repeat_fences();
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
