/* Ranks take an exclusive lock on rank 0, get a byte, flush and unlock, over and over.
 * Usage: lock_rate MICROSECONDS [RANK|all] [WORK_MICROSECONDS [poll]].
 * Prints the nanoseconds for each acquisition, counting those of all ranks together. Between acquisitions a rank works
 * outside MPI; with `poll`, rank 0 calls MPI_Iprobe meanwhile. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void work(double seconds, int polls)
{
    if (!polls) {
        nanosleep(&(struct timespec){0, (long)(seconds * 1e9)}, NULL);
        return;
    }
    int found;
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double duration = atof(argv[1]) * 1e-6, pause = argc > 3 ? atof(argv[3]) * 1e-6 : 0;
    int takes_part = argc < 3 || strcmp(argv[2], "all") == 0 || atoi(argv[2]) == rank;
    char *memory, byte;
    MPI_Win win;
    MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Barrier(MPI_COMM_WORLD);

    /* The first quarter warms up. */
    long count = 0, total;
    double start = MPI_Wtime() + duration / 4, end = start + duration;
    for (double now = 0; takes_part && now < end;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&byte, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, win);
        MPI_Win_flush(0, win);
        MPI_Win_unlock(0, win);
        now = MPI_Wtime();
        count += now >= start && now < end;
        if (pause > 0)
            work(pause, rank == 0 && argc > 4);
    }
    MPI_Reduce(&count, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.0f\n", duration * 1e9 / (double)total);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
