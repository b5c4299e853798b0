/* Rank 1 gets one block of rank 0 ten times, and prints the microseconds. Usage: rereads keep|rewrite. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { WORDS = 1024, STEPS = 10 };

int main(int argc, char **argv)
{
    static long copy[WORDS];
    long *block;
    int rank;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof copy, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &block, &win);
    MPI_Win_fence(0, win);
    double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        block[WORDS - 1] = strcmp(argv[1], "rewrite") == 0 ? step : 0;
        MPI_Win_fence(0, win);
        if (rank == 1)
            MPI_Get(copy, WORDS, MPI_LONG, 0, 0, WORDS, MPI_LONG, win);
        MPI_Win_fence(0, win);
    }
    if (rank == 0)
        printf("%f\n", (MPI_Wtime() - start) * 1e6);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
