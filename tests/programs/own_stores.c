/* Each rank works for 1 us of CPU time, stores to its own part of a shared window and calls MPI_Win_sync, 2,000 times.
 * None waits for another. */
#include "cpu_clock.h"

#include <mpi.h>
#include <time.h>

int main(int argc, char **argv)
{
    volatile long *own;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (int step = 1; step <= 2000; step++) {
        for (double began = cpu_seconds(); cpu_seconds() - began < 1e-6;)
            continue;
        *own = step;
        MPI_Win_sync(window);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
