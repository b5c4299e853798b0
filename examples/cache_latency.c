/* Measures how long a cache line takes from the core of rank 0 to that of each other rank of its host, for a platform's
 * `cache-latency` and its kin. Run it on the real machine, with the ranks bound to cores.
 *
 * Rank 0 writes a chain of lines in random order, and another rank follows it, so that each load waits for the last. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINES = 256, WORDS_APART = 40, TRIALS = 1001 };

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void write_chain(volatile long *words, unsigned long *state)
{
    long order[LINES];
    for (int i = 0; i < LINES; i++) {
        *state = *state * 6364136223846793005UL + 1442695040888963407UL;
        int other = i ? 1 + (int)((*state >> 33) % (unsigned long)i) : 0;
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    for (int i = 0; i < LINES; i++)
        words[order[i] * WORDS_APART] = order[(i + 1) % LINES] * WORDS_APART;
}

static double follow_chain(const volatile long *words)
{
    double start = MPI_Wtime();
    for (long next = words[0]; next != 0;)
        next = words[next];
    return (MPI_Wtime() - start) / LINES;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm host;
    MPI_Win win;
    MPI_Aint bytes = (MPI_Aint)sizeof(long) * LINES * WORDS_APART;
    int rank, size, unit;
    long *words;
    unsigned long state = 1;
    static double seconds[TRIALS];
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank);
    MPI_Comm_size(host, &size);
    MPI_Win_allocate_shared(rank ? 0 : bytes, sizeof(long), MPI_INFO_NULL, host, &words, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &words);
    for (int reader = 1; reader < size; reader++) {
        for (int trial = 0; trial < TRIALS; trial++) {
            if (rank == 0)
                write_chain(words, &state);
            MPI_Win_fence(0, win);
            if (rank == reader)
                seconds[trial] = follow_chain(words);
            MPI_Win_fence(0, win);
        }
        qsort(seconds, TRIALS, sizeof *seconds, compare);
        if (rank == reader)
            printf("from rank 0 to rank %d: %.1fns\n", rank, seconds[TRIALS / 2] * 1e9);
    }
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
    MPI_Finalize();
    return 0;
}
