/* Prints on how many of this machine's cores rank 0 may run, once it has begun one of these on fewer:
 *
 *   thread  a second thread, in the first trial of fewer cores
 *   phase   a burst that is far longer than those before it, likewise
 *   child   a child process, which prints, after so many short turns that the ranks share a core */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "cpu_clock.h"
#include "usable_cores.h"

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It ends early with that many cores. */
static void work(double seconds, int cores)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end && usable_cores() != cores;)
        continue;
}

static void report(double seconds, int cores)
{
    work(seconds, cores);
    printf("%d\n", usable_cores());
    fflush(stdout);
}

static void *idle(void *argument)
{
    return argument;
}

int main(int argc, char **argv)
{
    int rank, all = usable_cores();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int has_child = strcmp(argv[1], "child") == 0, has_thread = strcmp(argv[1], "thread") == 0;
    work(has_child ? 0 : has_thread ? 0.1 : 0.002, -1);
    for (int i = 0; i < (has_child ? 200 : 1); i++)
        MPI_Barrier(MPI_COMM_WORLD);
    pthread_t thread;
    if (has_thread && pthread_create(&thread, NULL, idle, NULL) == 0)
        pthread_join(thread, NULL);
    if (rank == 0 && !has_child)
        report(0.3, all); /* with a thread, less than the 2 x 2 x 0.1 s that the trial may take */
    if (rank == 0 && has_child && fork() == 0) {
        report(0.3, all);
        _exit(0);
    }
    if (has_child)
        wait(NULL);
    MPI_Finalize();
    return 0;
}
