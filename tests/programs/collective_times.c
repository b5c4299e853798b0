/* The timed loops of OSU's collectives and of IMB's Sendrecv.
 * Usage: collective_times allreduce|alltoall|allgather|bcast|barrier|sendrecv ITERATIONS BYTES...
 * Prints each size, and the mean over the ranks in microseconds. A barrier that is not timed follows each collective.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;
static const char *chosen;

static bool is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static void call(char *given, char *taken, int bytes)
{
    if (is("allreduce"))
        MPI_Allreduce(given, taken, bytes / (int)sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else if (is("alltoall"))
        MPI_Alltoall(given, bytes, MPI_CHAR, taken, bytes, MPI_CHAR, MPI_COMM_WORLD);
    else if (is("allgather"))
        MPI_Allgather(given, bytes, MPI_CHAR, taken, bytes, MPI_CHAR, MPI_COMM_WORLD);
    else if (is("bcast"))
        MPI_Bcast(given, bytes, MPI_CHAR, 0, MPI_COMM_WORLD);
    else if (is("barrier"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (is("sendrecv"))
        MPI_Sendrecv(given, bytes, MPI_CHAR, (rank + 1) % size, 0, taken, bytes, MPI_CHAR, (rank + size - 1) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Abort(MPI_COMM_WORLD, 2);
}

static double time_calls(int iterations, int bytes)
{
    size_t room = (size_t)bytes * (is("alltoall") || is("allgather") ? size : 1) + 1;
    char *given = calloc(room, 1), *taken = calloc(room, 1);
    double time = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = -1; i < iterations; i++) {
        double start = MPI_Wtime();
        call(given, taken, bytes);
        time += i >= 0 ? MPI_Wtime() - start : 0;
        if (!is("barrier") && !is("sendrecv"))
            MPI_Barrier(MPI_COMM_WORLD);
    }
    free(given);
    free(taken);
    return time / iterations;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    chosen = argv[1];
    for (int i = 3; i < argc; i++) {
        double time = time_calls((int)strtol(argv[2], NULL, 10), (int)strtol(argv[i], NULL, 10)), sum;
        MPI_Reduce(&time, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%s %.2f\n", argv[i], sum * 1e6 / size);
    }
    MPI_Finalize();
    return 0;
}
