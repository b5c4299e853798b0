/* Usage: window_times MPI_Win_create|MPI_Win_allocate [ITERATIONS].
 * Prints the microseconds that rank 0 takes to make a window of 8 bytes and free it again. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, iterations = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3;
    double start = 0, own = 0, *base;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = -1; i < iterations; i++) {
        MPI_Win window;
        if (i == 0)
            start = MPI_Wtime();
        if (strcmp(argv[1], "MPI_Win_allocate") == 0)
            MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
        else
            MPI_Win_create(&own, sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_free(&window);
    }
    if (rank == 0)
        printf("%.1f\n", (MPI_Wtime() - start) * 1e6 / iterations);
    MPI_Finalize();
    return 0;
}
