/* Jacobi sweeps over a grid that is cut into strips, whose edge rows are exchanged by MPI_Put between fences.
 * Usage: stencil [steps] [MiB per rank]. Its loops are marked, so rmasim runs only a few of them. */
#include <mpi.h>
#include <rmasim/rmasim.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 2048, SAMPLES = 16 };

static void sweep(const double *restrict cells, double *restrict next, long rows)
{
    for (long i = COLUMNS; i < (rows - 1) * COLUMNS; i++)
        next[i] = (cells[i - COLUMNS] + cells[i - 1] + cells[i + 1] + cells[i + COLUMNS]) / 4;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int steps = argc > 1 ? atoi(argv[1]) : 10, rank, size;
    long rows = ((argc > 2 ? atol(argv[2]) : 64) << 20) / (long)(2 * sizeof(double) * COLUMNS), grid = rows * COLUMNS;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double *cells = malloc(2 * grid * sizeof(double));
    RMASIM_SAMPLE(SAMPLES / 4)
    for (long i = 0; i < 2 * grid; i++)
        cells[i] = 1 + rank % 2;
    MPI_Win win;
    MPI_Win_create(cells, 2 * grid * (MPI_Aint)sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);

    double start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        long from = step % 2 * grid, to = grid - from, last = (rows - 1) * COLUMNS;
        RMASIM_SAMPLE(SAMPLES)
        sweep(cells + from, cells + to, rows);
        MPI_Put(cells + to + COLUMNS, COLUMNS, MPI_DOUBLE, (rank + size - 1) % size, to + last, COLUMNS, MPI_DOUBLE,
                win);
        MPI_Put(cells + to + last - COLUMNS, COLUMNS, MPI_DOUBLE, (rank + 1) % size, to, COLUMNS, MPI_DOUBLE, win);
        MPI_Win_fence(0, win);
    }
    if (rank == 0)
        printf("stencil %.9f\n", MPI_Wtime() - start);
    MPI_Win_free(&win);
    free(cells);
    MPI_Finalize();
    return 0;
}
