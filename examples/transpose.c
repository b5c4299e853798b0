/* All-to-all by MPI_Get between fences, as in a distributed transpose: bandwidth-bound, congested.
 * Usage: transpose [steps] [doubles per block]. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int steps = argc > 1 ? atoi(argv[1]) : 2;
    int block = argc > 2 ? atoi(argv[2]) : 8192;
    int rank, size, errors = 0, total;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    size_t n = (size_t)block * size;
    double *mine, *theirs = calloc(n, sizeof(double));
    MPI_Win win;
    MPI_Win_allocate(n * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    for (size_t i = 0; i < n; i++)
        mine[i] = (double)(rank * n + i);
    MPI_Win_fence(0, win);

    double start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        for (int k = 0; k < size; k++) {
            int peer = (rank + k) % size;
            MPI_Get(theirs + (size_t)peer * block, block, MPI_DOUBLE, peer, (MPI_Aint)rank * block, block, MPI_DOUBLE,
                    win);
        }
        MPI_Win_fence(step == steps - 1 ? MPI_MODE_NOSUCCEED : 0, win);
    }
    double elapsed = MPI_Wtime() - start;

    for (size_t i = 0; i < n; i++) {
        size_t expected = i / block * n + (size_t)rank * block + i % block;
        errors += theirs[i] != (double)expected;
    }
    MPI_Reduce(&errors, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);

    int wrong = rank == 0 && total != 0;
    if (rank == 0)
        printf("transpose %s %.9f\n", wrong ? "WRONG" : "ok", elapsed);
    MPI_Win_free(&win);
    free(theirs);
    MPI_Finalize();
    return wrong;
}
