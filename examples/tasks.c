/* A pool of tasks: each rank draws the next number from a counter on rank 0, and works on that task.
 * Usage: tasks lock|atomic. The first draws under an exclusive lock, the second with one atomic operation. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TASKS = 2048, TASK_MICROSECONDS = 200 };

static long draw_under_lock(MPI_Win pool)
{
    long task, next;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, pool);
    MPI_Get(&task, 1, MPI_LONG, 0, 0, 1, MPI_LONG, pool);
    MPI_Win_flush(0, pool);
    next = task + 1;
    MPI_Put(&next, 1, MPI_LONG, 0, 0, 1, MPI_LONG, pool);
    MPI_Win_unlock(0, pool);
    return task;
}

/* Inside one MPI_Win_lock_all, which excludes nobody. */
static long draw_atomically(MPI_Win pool)
{
    long task, one = 1;
    MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, pool);
    MPI_Win_flush(0, pool);
    return task;
}

/* Returns the sum of the numbers drawn. A sleep stands for the work, and takes the same time on any machine. */
static long work(MPI_Win pool, int atomic)
{
    long sum = 0, task;
    if (atomic)
        MPI_Win_lock_all(0, pool);
    while ((task = atomic ? draw_atomically(pool) : draw_under_lock(pool)) < TASKS) {
        usleep(TASK_MICROSECONDS);
        sum += task;
    }
    if (atomic)
        MPI_Win_unlock_all(pool);
    return sum;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2 || argc != 2 || (strcmp(argv[1], "lock") != 0 && strcmp(argv[1], "atomic") != 0)) {
        fputs("usage: tasks lock|atomic, on two ranks or more\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    long *counter, total;
    MPI_Win pool;
    MPI_Win_allocate(64, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &pool);
    MPI_Win_set_name(pool, "pool");
    *counter = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    /* Rank 0 takes no tasks: it stays inside MPI, where it can answer the others. */
    long sum = rank == 0 ? 0 : work(pool, strcmp(argv[1], "atomic") == 0);
    MPI_Reduce(&sum, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);

    int wrong = rank == 0 && total != (long)TASKS * (TASKS - 1) / 2;
    if (rank == 0)
        puts(wrong ? "tasks WRONG" : "tasks ok");
    MPI_Win_free(&pool);
    MPI_Finalize();
    return wrong;
}
