/* Steps of computation between barriers. Work is so much CPU time, so this machine's speed does not matter. The file
 * ./runs gets a byte for each run, which lets a run differ from the one before, as noise would make it.
 *
 * Usage: bursts MODE STEPS MICROSECONDS
 *   even     all ranks work alike
 *   heavy    rank 1 always works 1.5 times as long
 *   moving   in each step another rank works twice as long
 *   spiky    in each step a rank works 0.4 times more, and in each run it is another
 *   polling  as spiky, and ranks poll a different number of times in each run
 *   seeded   each run works 4 times as long as the one before, and then begins again
 *   crowded  a rank works 0.5 times more while it may use all the cores that it began with
 *   tasks    each step is a pool of 8 tasks, of 1 to 8 times the work. In each run another rank comes late, and the
 *            first run takes 0.4 times more. It prints the sum of the tasks' times in ms
 *   served   rank 0 serves requests from any source: 8 units for rank 1, and 1 for another. Their order differs by run
 *   handed   as tasks, but rank 0 hands them out in messages of 24 bytes
 *   overlap  rank 1 does 20 units, and tests after each for as long as 1 MB from rank 0 is under way
 *   halves   a step has two parts, and between them a flush. SLOW in the environment makes them 2 and 3 times as long
 *   delayed  after the step's barrier, rank 1 sleeps for DELAY microseconds of the environment before another one
 *   reading  rank 0 reads the work's factor from its input, and fails without it
 *   parent   rank 0 has a child do one step's work */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "cpu_clock.h"
#include "usable_cores.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TASKS = 8 };

static const char *mode;
static int rank, size, run, first_cores;
static double unit, task_seconds;
static MPI_Win window;

static int is(const char *wanted)
{
    return strcmp(mode, wanted) == 0;
}

static void work(double units)
{
    for (double start = cpu_seconds(); cpu_seconds() - start < units * unit;)
        continue;
}

static double units_of(int step)
{
    if (is("heavy"))
        return rank == 1 ? 1.5 : 1;
    if (is("moving"))
        return rank == step % size ? 2 : 1;
    if (is("seeded"))
        return run % 2 ? 4 : 1;
    return (is("spiky") || is("polling")) && rank == (step + run) % size ? 1.4 : 1;
}

static void do_task(long task)
{
    double start = MPI_Wtime();
    work((double)(1 + task) * (run ? 1 : 1.4));
    task_seconds += MPI_Wtime() - start;
}

static void draw_tasks(int step)
{
    const long one = 1;
    if (rank == run % size)
        usleep((useconds_t)(5e6 * unit));
    for (long task;;) {
        MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, step, MPI_SUM, window);
        MPI_Win_flush(0, window);
        if (task >= TASKS)
            return;
        long constant;
        MPI_Get(&constant, 1, MPI_LONG, 1, 0, 1, MPI_LONG, window);
        MPI_Win_flush(1, window);
        do_task(task);
    }
}

static void hand_out_tasks(void)
{
    long message[3] = {0};
    MPI_Status status;
    for (long task = 0; rank == 0 && task < TASKS + size - 1; task++) {
        MPI_Recv(NULL, 0, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        message[2] = task;
        MPI_Send(message, 3, MPI_LONG, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    if (rank == 1 + run % (size - 1))
        usleep((useconds_t)(5e6 * unit));
    while (rank > 0 && message[2] < TASKS) {
        MPI_Send(NULL, 0, MPI_LONG, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(message, 3, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (message[2] < TASKS)
            do_task(message[2]);
    }
}

static void serve(void)
{
    char request[100] = {0};
    MPI_Status status;
    if (rank > 0) {
        usleep((rank + run) % (size - 1) * 5);
        MPI_Send(request, sizeof request, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    }
    for (int served = 1; rank == 0 && served < size; served++) {
        MPI_Recv(request, sizeof request, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        work(status.MPI_SOURCE == 1 ? 8 : 1);
    }
}

static void overlap(void)
{
    static char data[1000000];
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Send(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Irecv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
    for (int chunk = 0, is_done = 0; rank == 1 && chunk < 20; chunk++) {
        work(1);
        if (!is_done)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void take_step(int step)
{
    int found;
    for (int poll = 0; is("polling") && poll < 3 * run + rank; poll++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (is("tasks")) {
        draw_tasks(step);
    } else if (is("handed")) {
        hand_out_tasks();
    } else if (is("served")) {
        serve();
    } else if (is("overlap")) {
        overlap();
    } else if (is("halves")) {
        work(getenv("SLOW") ? 2 : 1);
        MPI_Put(&rank, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
        MPI_Win_flush(rank, window);
        double start = MPI_Wtime();
        work(getenv("SLOW") ? 3 * (double)size : size);
        task_seconds += MPI_Wtime() - start;
    } else if (is("crowded")) {
        work(1);
        work(usable_cores() == first_cores ? 0.5 : 0);
    } else if (is("delayed")) {
        work(1);
        MPI_Barrier(MPI_COMM_WORLD);
        const char *delay = getenv("DELAY");
        if (rank == 1 && delay)
            usleep((useconds_t)strtol(delay, NULL, 10));
    } else {
        work(units_of(step));
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void prepare(void)
{
    char line[32];
    double factor = 1;
    if (is("reading") && rank == 0) {
        if (!fgets(line, sizeof line, stdin)) {
            puts("no input");
            MPI_Abort(MPI_COMM_WORLD, 3);
        }
        factor = strtod(line, NULL);
    }
    unit *= factor;
    if (is("parent") && rank == 0) {
        if (fork() == 0) {
            work(1);
            _exit(0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    struct stat runs;
    run = stat("runs", &runs) == 0 ? (int)runs.st_size : 0;
    first_cores = usable_cores();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    mode = argv[1];
    int steps = (int)strtol(argv[2], NULL, 10);
    unit = strtod(argv[3], NULL) * 1e-6;
    long *counters;
    MPI_Win_allocate(steps * (MPI_Aint)sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &counters, &window);
    memset(counters, 0, steps * sizeof(long));
    MPI_Win_lock_all(0, window);
    prepare();

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    for (int step = 0; step < steps; step++)
        take_step(step);
    MPI_Pcontrol(0);

    MPI_Allreduce(MPI_IN_PLACE, &task_seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    FILE *file = rank == 0 ? fopen("runs", "a") : NULL;
    if (file) {
        fputc('.', file);
        fclose(file);
        printf("%.3f\n", task_seconds * 1e3);
    }
    MPI_Finalize();
    return 0;
}
