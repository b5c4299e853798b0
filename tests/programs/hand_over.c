/* Passes a token round a ring through a shared window, and prints the microseconds of each step.
 * Usage: hand_over SIGNAL WAIT LAPS
 *
 *   SIGNAL   store or put, to the next rank's part; counter, a store to one word that all ranks poll; or message, a put
 *            that the next rank reads when an empty message has come
 *   WAIT     sync or probe: the call in the waiting loop. With timed it is a probe, in a loop that has a deadline too
 *
 * With the signal `none` there is no token. Ranks pause for 50 us in a timed loop, and then put to the next rank. With
 * `stamp` they store the time to one word instead, and the result is the most by which rank 0 found that ahead. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64 };

static const char *signal_name, *wait_name;
static MPI_Win win;
static int rank, size;
static double now, lead;

static int signal_is(const char *name)
{
    return strcmp(signal_name, name) == 0;
}

static volatile long *word_of(int owner)
{
    MPI_Aint bytes;
    int unit;
    long *word;
    MPI_Win_shared_query(win, signal_is("counter") || signal_is("stamp") ? 0 : owner, &bytes, &unit, (void *)&word);
    return word;
}

static void probe(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void wait_for(const volatile long *word, long token)
{
    if (signal_is("none") || signal_is("stamp")) {
        for (double end = MPI_Wtime() + 50e-6 + 1e-7 * (double)(token % 31); (now = MPI_Wtime()) < end;)
            probe();
    } else if (signal_is("message")) {
        MPI_Recv(NULL, 0, MPI_BYTE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(wait_name, "timed") == 0) {
        while (*word != token && MPI_Wtime() < 1)
            probe();
    } else if (strcmp(wait_name, "probe") == 0) {
        while (*word != token)
            probe();
    } else {
        while (*word != token)
            MPI_Win_sync(win);
    }
}

static void pass_on(volatile long *word, long token)
{
    int next = (rank + 1) % size;
    if (signal_is("store") || signal_is("counter")) {
        *word = token;
        return;
    }
    if (signal_is("stamp")) {
        double ahead = (double)*word * 1e-9 - now;
        lead = ahead > lead ? ahead : lead;
        *word = (long)(now * 1e9);
        return;
    }
    MPI_Put(&token, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Win_flush(next, win);
    if (signal_is("message"))
        MPI_Send(NULL, 0, MPI_BYTE, next, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    signal_name = argv[1];
    wait_name = argv[2];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long *base, steps = atol(argv[3]) * size;
    MPI_Win_allocate_shared(LINE_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&base, &win);
    volatile long *own = word_of(rank), *next = word_of((rank + 1) % size);
    *base = 0;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    for (long token = rank; token <= steps; token += size) {
        if (token > 0)
            wait_for(own, token);
        if (token < steps)
            pass_on(next, token + 1);
    }
    if (rank == 0)
        printf("%.4f\n", 1e6 * (signal_is("stamp") ? lead : (MPI_Wtime() - start) / (double)steps));
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
