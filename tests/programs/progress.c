/* Rank 1 waits in a loop for an accumulate that rank 0 starts after 1 ms. Any further ranks wait for rank 1.
 * Usage: progress LOOP, where LOOP is "memory", or names what a turn has: sleep, probe, wtime, sync, count and work. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile long flags[2];
static MPI_Win window;

/* For 100 us, in each thousandth of the first 100,000 turns. */
static void work_now_and_then(void)
{
    static int turns;
    if (turns == 100000 || ++turns % 1000 != 0)
        return;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10000; clock() < end;)
        continue;
}

static void wait_for_flag(const char *loop)
{
    int syncs = strstr(loop, "sync") != NULL, sleeps = strstr(loop, "sleep") != NULL;
    int probes = strstr(loop, "probe") != NULL, reads_clock = strstr(loop, "wtime") != NULL, found;
    int counts = strstr(loop, "count") != NULL, works = strstr(loop, "work") != NULL;
    if (strcmp(loop, "memory") == 0)
        while (!flags[0])
            continue;
    /* The count ends the loop after 2 s of polls. */
    for (long turns = 0; !flags[0] && turns < 40000000; turns += counts) {
        if (works)
            work_now_and_then();
        if (sleeps)
            usleep(1000);
        if (probes)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (reads_clock)
            MPI_Wtime();
        if (syncs)
            MPI_Win_sync(window);
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    const long one = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_create((void *)flags, sizeof flags, sizeof *flags, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(1000);
        MPI_Accumulate(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, MPI_SUM, window);
        MPI_Win_flush(1, window);
        printf("%.0f\n", MPI_Wtime() * 1e3);
    } else if (rank == 1) {
        wait_for_flag(argv[1]);
        for (int other = 2; other < size; other++)
            MPI_Put(&one, 1, MPI_LONG, other, 0, 1, MPI_LONG, window);
    } else {
        wait_for_flag("probe+sync");
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
