/* Small programs whose results depend on the order of ranks. Usage: order CASE [ARGUMENT]
 * Every rank has a shared window, and a plain one. Both are 0 at first, and locked for all unless the case locks. */
#include <mpi.h>
#include <rmasim/rmasim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 32 };

static int rank, size;
static const char *argument;
static MPI_Win plain, shared;
static volatile long *own, *own_shared;
static double start;

static double microseconds(void)
{
    return (MPI_Wtime() - start) * 1e6;
}

static long fetch(int target, int word)
{
    long value;
    MPI_Fetch_and_op(NULL, &value, MPI_LONG, target, word, MPI_NO_OP, plain);
    MPI_Win_flush(target, plain);
    return value;
}

static void set(int target, int word, long value)
{
    MPI_Accumulate(&value, 1, MPI_LONG, target, word, 1, MPI_LONG, MPI_REPLACE, plain);
    MPI_Win_flush(target, plain);
}

static volatile long *shared_words_of(int owner)
{
    volatile long *words;
    MPI_Aint bytes;
    int unit;
    MPI_Win_shared_query(shared, owner, &bytes, &unit, &words);
    return words;
}

static int probe(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

/* Rank 0 completes puts at rank 2, and then tells rank 1 by a store. Rank 1 prints the last of them. */
static void complete_then_store(void)
{
    for (long value = 1; rank == 0 && value <= 20; value++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, plain);
        MPI_Put(&value, 1, MPI_LONG, 2, 1, 1, MPI_LONG, plain);
        MPI_Win_unlock(2, plain);
    }
    if (rank == 0)
        own[0] = 1;
    if (rank == 1) {
        MPI_Win_lock_all(0, plain);
        while (!fetch(0, 0))
            continue;
        printf("%ld\n", fetch(2, 1));
        MPI_Win_unlock_all(plain);
    }
}

/* Rank 1 writes a word and then rank 0's flag. A fetch of the word after the flag was seen must have the new value. */
static void flag_then_fetch(void)
{
    int stale = 0;
    for (long round = 1; round <= 100; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1) {
            rmasim_compute(200e-6 + (double)round * 41e-9);
            set(1, 1, round);
            set(0, 0, round);
        }
        for (int saw_flag = 0; rank == 0 && !saw_flag;) {
            MPI_Win_sync(plain);
            saw_flag = own[0] == round;
            stale += fetch(1, 1) != round && saw_flag;
        }
    }
    if (rank == 0)
        printf("%d\n", stale);
}

/* Rank 0 tries so many fetches for a flag that rank 1 raises after 2 ms. */
static void bounded(void)
{
    long tries = 0, limit = strtol(argument, NULL, 10), flag = 0;
    if (rank == 1) {
        rmasim_compute(2e-3);
        set(1, 0, 1);
    }
    for (; rank == 0 && tries < limit && !flag; tries++)
        flag = fetch(1, 0);
    if (rank == 0)
        printf("flag %ld after %ld tries %.3f\n", flag, tries, microseconds());
}

/* Rank 0 probes 200,000 times, while 20 messages come. */
static void server(void)
{
    int served = 0;
    for (int i = 0; rank == 1 && i < 20; i++) {
        usleep(400);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; rank == 0 && i < 200000; i++)
        if (probe())
            served += MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    if (rank == 0)
        printf("served %d %.3f\n", served, microseconds());
}

/* A token goes round by stores, and each rank holds it for 10 us. Prints the time of one hand-over and holding. */
static void token(void)
{
    const long laps = 3;
    int probes = strcmp(argument, "probe") == 0;
    volatile long *next = shared_words_of((rank + 1) % size);
    for (long lap = 1; lap <= laps + (rank == 0); lap++) {
        while (own_shared[0] < lap - (rank == 0)) {
            if (probes)
                probe();
            MPI_Win_sync(shared);
        }
        if (lap > laps)
            break;
        rmasim_compute(10e-6);
        next[0] = lap;
    }
    if (rank == 0)
        printf("%.3f\n", microseconds() / (double)(laps * size));
}

/* All add to a word of a shared window by loads and stores, under an exclusive lock of another window. */
static void locked_counter(void)
{
    volatile long *counter = shared_words_of(0);
    for (int i = 0; i < 10; i++) {
        long ignored;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, size - 1, 0, plain);
        MPI_Get(&ignored, 1, MPI_LONG, size - 1, 0, 1, MPI_LONG, plain);
        MPI_Win_flush(size - 1, plain);
        long seen = *counter;
        MPI_Put(&seen, 1, MPI_LONG, size - 1, 1, 1, MPI_LONG, plain);
        MPI_Win_flush(size - 1, plain);
        *counter = seen + 1;
        MPI_Win_unlock(size - 1, plain);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld\n", *counter);
}

/* Rank 1 raises rank 0's flag after 5 ms. Rank 0 counts its looks, and gives up after so many. */
static void counted(void)
{
    long looks = 0, limit = strtol(argument, NULL, 10);
    if (rank == 1) {
        rmasim_compute(5e-3);
        set(0, 0, 1);
    }
    for (; rank == 0 && looks < limit && !own[0]; looks++)
        MPI_Win_sync(plain);
    if (rank == 0)
        printf("%ld looks %.3f\n", looks, microseconds());
}

/* As `counted`, three times over, while two other ranks keep the engine busy. */
static void counted_among_others(void)
{
    for (int round = 0; rank == 0 && round < 3; round++)
        for (long looks = 0; looks < 50000 && !own[0]; looks++)
            MPI_Win_sync(plain);
    if (rank == 0)
        printf("%.3f\n", microseconds());
    for (int i = 0; rank > 0 && i < 10000; i++)
        set(3 - rank, 1, i);
}

static void counted_on_memory(void)
{
    volatile long looks = 0;
    if (rank == 1) {
        rmasim_compute(5e-3);
        set(0, 0, 1);
    }
    while (rank == 0 && !own[0])
        looks++;
    if (rank == 0)
        printf("%.3f\n", microseconds());
}

/* The polls earn a lease, which must not outlast the loop on memory. */
static void polls_then_memory(void)
{
    if (rank == 1) {
        rmasim_compute(5e-3);
        set(0, 0, 1);
    }
    for (int i = 0; rank == 0 && i < 1000; i++)
        MPI_Wtime();
    while (rank == 0 && !own[0])
        continue;
    if (rank == 0)
        printf("%.3f\n", microseconds());
}

/* Nobody ends these loops. */
static void endless(void)
{
    while (rank == 0 && !fetch(1, 7))
        continue;
    while (rank == 1 && !own[0])
        MPI_Win_sync(plain);
    while (rank == 2 && !probe())
        continue;
    while (rank == 3 && microseconds() < 1e12)
        continue;
    while (rank == 4 && !own[0])
        continue;
}

static void make_windows(void)
{
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Win_allocate_shared(WORDS * sizeof(long), sizeof(long), MPI_INFO_NULL, host, &own_shared, &shared);
    MPI_Win_allocate(WORDS * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &own, &plain);
    MPI_Comm_free(&host);
    for (int word = 0; word < WORDS; word++)
        own[word] = own_shared[word] = 0;
}

/* It is erroneous without a flush between the two, but real libraries let it pass inside a host. */
static void fetch_then_put(void)
{
    long seven = 7, fetched = 0;
    if (rank != 0)
        return;
    MPI_Put(&seven, 1, MPI_LONG, 1, 0, 1, MPI_LONG, plain);
    MPI_Win_flush(1, plain);
    MPI_Fetch_and_op(NULL, &fetched, MPI_LONG, 1, 0, MPI_NO_OP, plain);
    MPI_Put(&fetched, 1, MPI_LONG, 1, 1, 1, MPI_LONG, plain);
    MPI_Win_flush(1, plain);
    printf("%ld\n", fetch(1, 1));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        int locks;
    } cases[] = {{"complete_then_store", complete_then_store, 1},
                 {"flag_then_fetch", flag_then_fetch, 0},
                 {"fetch_then_put", fetch_then_put, 0},
                 {"bounded", bounded, 0},
                 {"server", server, 0},
                 {"token", token, 0},
                 {"locked_counter", locked_counter, 1},
                 {"counted", counted, 0},
                 {"counted_among_others", counted_among_others, 0},
                 {"counted_on_memory", counted_on_memory, 0},
                 {"polls_then_memory", polls_then_memory, 0},
                 {"endless", endless, 0}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    argument = argv[argc - 1];
    make_windows();
    MPI_Win_lock_all(0, shared);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) != 0)
            continue;
        if (!cases[i].locks)
            MPI_Win_lock_all(0, plain);
        MPI_Barrier(MPI_COMM_WORLD);
        start = MPI_Wtime();
        cases[i].run();
        if (!cases[i].locks)
            MPI_Win_unlock_all(plain);
    }
    MPI_Win_unlock_all(shared);
    MPI_Win_free(&plain);
    MPI_Win_free(&shared);
    MPI_Finalize();
    return 0;
}
