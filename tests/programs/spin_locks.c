/* Hand-written locks, each around a counter that is not atomic. Usage: spin_locks ticket|tas|mcs|add ACQUISITIONS.
 * Rank 0 holds the lock's words and the counter. It prints the count, the sum of all ranks' retries, and the time. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

/* The last two are each rank's place in an MCS queue, where a rank is known by its number plus 1. */
enum { WORD, SERVING, COUNTER, PADDING, SUCCESSOR, GRANTED, CELLS };

typedef struct {
    const char *name;
    void (*acquire)(void), (*release)(void);
} lock_t;

static int rank, size;
static long retries;
static volatile long *memory;
static MPI_Win win;

static long fetch_and_op(MPI_Op op, long operand, int target, int cell)
{
    long old;
    MPI_Fetch_and_op(&operand, &old, MPI_LONG, target, cell, op, win);
    MPI_Win_flush(target, win);
    return old;
}

static long compare_and_swap(long expected, long value)
{
    long old;
    MPI_Compare_and_swap(&value, &expected, &old, MPI_LONG, 0, WORD, win);
    MPI_Win_flush(0, win);
    return old;
}

static void acquire_ticket(void)
{
    long ticket = fetch_and_op(MPI_SUM, 1, 0, WORD);
    while (fetch_and_op(MPI_NO_OP, 0, 0, SERVING) != ticket)
        retries++;
}

static void release_ticket(void)
{
    fetch_and_op(MPI_SUM, 1, 0, SERVING);
}

static void acquire_tas(void)
{
    while (compare_and_swap(0, 1) != 0)
        retries++;
}

static void release_tas(void)
{
    compare_and_swap(1, 0);
}

/* The probe makes progress, which MPI_Win_sync need not. */
static long await_own(int cell)
{
    for (int found; !memory[cell]; retries++) {
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Win_sync(win);
    }
    return memory[cell];
}

static void acquire_mcs(void)
{
    memory[SUCCESSOR] = memory[GRANTED] = 0;
    MPI_Win_sync(win);
    long predecessor = fetch_and_op(MPI_REPLACE, rank + 1, 0, WORD);
    if (predecessor) {
        fetch_and_op(MPI_REPLACE, rank + 1, (int)predecessor - 1, SUCCESSOR);
        await_own(GRANTED);
    }
}

static void release_mcs(void)
{
    if (memory[SUCCESSOR] || compare_and_swap(rank + 1, 0) != rank + 1)
        fetch_and_op(MPI_REPLACE, 1, (int)await_own(SUCCESSOR) - 1, GRANTED);
}

static void release_add(void)
{
    fetch_and_op(MPI_SUM, -1, 0, WORD);
}

/* Rank 0 must go on serving the others, or their tries pile up while it sleeps and spoil each other. */
static void back_off(unsigned microseconds)
{
    int found;
    if (rank != 0)
        usleep(microseconds);
    else
        for (double end = MPI_Wtime() + microseconds * 1e-6; MPI_Wtime() < end;)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
}

/* A try succeeds only while every other rank has undone its own. Among many ranks that hardly ever happens, on a real
 * machine either, so those back off. */
static void acquire_add(void)
{
    enum { MOST_WITHOUT_BACKOFF = 4, LONGEST_BACKOFF_US = 8192 };
    unsigned seed = rank + size * retries;
    for (int backoff = 2; fetch_and_op(MPI_SUM, 1, 0, WORD) != 0; retries++) {
        release_add();
        if (size > MOST_WITHOUT_BACKOFF)
            back_off(rand_r(&seed) % backoff);
        if (backoff < LONGEST_BACKOFF_US)
            backoff *= 2;
    }
}

static long read_counter(void)
{
    long count;
    MPI_Get(&count, 1, MPI_LONG, 0, COUNTER, 1, MPI_LONG, win);
    MPI_Win_flush(0, win);
    return count;
}

int main(int argc, char **argv)
{
    static const lock_t locks[] = {{"ticket", acquire_ticket, release_ticket},
                                   {"tas", acquire_tas, release_tas},
                                   {"mcs", acquire_mcs, release_mcs},
                                   {"add", acquire_add, release_add}};
    const lock_t *lock = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof locks / sizeof *locks; i++)
        if (strcmp(argv[1], locks[i].name) == 0)
            lock = &locks[i];
    if (!lock) {
        fputs("usage: spin_locks ticket|tas|mcs|add ACQUISITIONS\n", stderr);
        return 2;
    }
    long acquisitions = strtol(argv[2], NULL, 10), all_retries;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Win_allocate(CELLS * sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD, (void *)&memory, &win);
    for (int cell = 0; cell < CELLS; cell++)
        memory[cell] = 0;
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    for (long i = 0; i < acquisitions; i++) {
        lock->acquire();
        long count = read_counter() + 1;
        MPI_Put(&count, 1, MPI_LONG, 0, COUNTER, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
        lock->release();
    }
    MPI_Reduce(&retries, &all_retries, 1, MPI_LONG, MPI_SUM, 0, WORLD);
    long count = rank == 0 ? read_counter() : 0;
    if (rank == 0)
        printf("count %ld after %ld retries and %.3f us\n", count, all_retries, MPI_Wtime() * 1e6);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return rank == 0 && count != size * acquisitions;
}
