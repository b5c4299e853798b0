/* Pi by the midpoint rule, summed at rank 0 with MPI_Accumulate. Nearly all its time is computation.
 * Usage: pi [rounds] [intervals per rank and round]. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rounds = argc > 1 ? atoi(argv[1]) : 10, rank, size;
    long intervals = argc > 2 ? atol(argv[2]) : 1000000;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double pi = 0, width = 1 / ((double)intervals * rounds * size);
    MPI_Win win;
    MPI_Win_create(&pi, sizeof pi, sizeof pi, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    for (int round = 0; round < rounds; round++) {
        double area = 0;
        for (long first = ((long)round * size + rank) * intervals, i = first; i < first + intervals; i++) {
            double x = ((double)i + 0.5) * width;
            area += 4 / (1 + x * x) * width;
        }
        MPI_Accumulate(&area, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, win);
        MPI_Win_fence(0, win);
    }
    if (rank == 0)
        printf("pi %.9f\n", pi);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
