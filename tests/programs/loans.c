/* Rank 0 gives rank 1 large buffers, and changes each as soon as MPI allows, or with "early" sooner.
 * Usage: loans put|accumulate|send|replace create|allocate COUNT [early]. It prints how many words arrived wrong. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 1 << 17, ROUNDS = 3 };

static long buffer[WORDS];

static void fill(long value)
{
    for (int i = 0; i < WORDS; i++)
        buffer[i] = value + i;
}

static void give(const char *way, int count, int is_early, MPI_Win win)
{
    MPI_Request *requests = calloc(count, sizeof *requests);
    for (int i = 0; i < count; i++) {
        requests[i] = MPI_REQUEST_NULL;
        if (strcmp(way, "put") == 0)
            MPI_Put(buffer, WORDS, MPI_LONG, 1, 0, WORDS, MPI_LONG, win);
        else if (strcmp(way, "accumulate") == 0)
            MPI_Accumulate(buffer, WORDS, MPI_LONG, 1, 0, WORDS, MPI_LONG, MPI_MAX, win);
        else if (strcmp(way, "send") == 0)
            MPI_Isend(buffer, WORDS, MPI_LONG, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Sendrecv_replace(buffer, WORDS, MPI_LONG, 1, 0, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (is_early)
        fill(-1);
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_flush_local(1, win);
    fill(-1);
    MPI_Win_flush(1, win);
    free(requests);
}

/* The reply to a replace comes before its data is asked for. */
static void take(const char *way, int count, long *cells)
{
    if (strcmp(way, "replace") == 0)
        MPI_Send(buffer, WORDS, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; i < count && (strcmp(way, "send") == 0 || strcmp(way, "replace") == 0); i++)
        MPI_Recv(cells, WORDS, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static long own[WORDS];
    long *cells = own, wrong = 0;
    int rank, count = atoi(argv[3]);
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[2], "create") == 0)
        MPI_Win_create(own, sizeof own, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(sizeof own, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    memset(cells, 0, sizeof own);
    MPI_Win_lock_all(0, win);
    for (long round = 1; round <= ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        fill(rank == 0 ? round : 0);
        if (rank == 0)
            give(argv[1], count, argc > 4, win);
        else
            take(argv[1], count, cells);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_sync(win);
        for (int i = 0; rank == 1 && i < WORDS; i++)
            wrong += cells[i] != round + i;
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (rank == 1)
        printf("%ld wrong\n", wrong);
    MPI_Finalize();
    return 0;
}
