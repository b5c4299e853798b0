/* A token goes three times round the ranks of a host by plain stores. Its holder does about 1 ms of arithmetic, with no
 * system call. Rank 0 prints the time over the CPU time for which the token was held, which should be 1. */
#include "cpu_clock.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    int rank, size, unit;
    double held = 0, all;
    atomic_int *token;
    MPI_Aint bytes;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate_shared(rank ? 0 : 64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &token, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &token);
    if (rank == 0)
        *token = 0;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int turn = rank; turn < 3 * size; turn += size) {
        while (*token != turn)
            MPI_Win_sync(window);
        double began = cpu_seconds();
        volatile double value = 1;
        for (int i = 0; i < 250000; i++)
            value = value * 1.0000001 + 1e-9;
        held += cpu_seconds() - began;
        *token = turn + 1;
        MPI_Win_sync(window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double elapsed = MPI_Wtime() - start;
    MPI_Reduce(&held, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", elapsed / all);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
