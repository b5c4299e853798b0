/* More experiments whose duration follows from arithmetic: probes.sh has the answers.
 * Usage: network_probes NAME. Prints the longest time that any rank measured, in microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20, MANY = 1000 };

static MPI_Win win;
static int rank, size;
static char *buffer;
static long one = 1, old[MANY];

static void put(int target)
{
    MPI_Put(buffer, MIB, MPI_BYTE, target, 0, MIB, MPI_BYTE, win);
}

static void get(int target)
{
    MPI_Get(buffer + (size_t)(1 + target) * MIB, MIB, MPI_BYTE, target, MIB, MIB, MPI_BYTE, win);
}

static void put_to_last(void)
{
    if (rank == 0)
        put(size - 1);
    MPI_Win_flush_all(win);
}

static void put_locally_complete(void)
{
    if (rank == 0)
        put(1);
    MPI_Win_flush_local_all(win);
}

static void put_by_request(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Rput(buffer, MIB, MPI_BYTE, 1, 0, MIB, MPI_BYTE, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void put_to_all(void)
{
    for (int target = 1; rank == 0 && target < size; target++)
        put(target);
    MPI_Win_flush_all(win);
}

static void get_from_all(void)
{
    for (int target = 1; rank == 0 && target < size; target++)
        get(target);
    MPI_Win_flush_all(win);
}

static void shift_by_half(void)
{
    put((rank + size / 2) % size);
    MPI_Win_flush_all(win);
}

static void put_under_computation(void)
{
    if (rank == 0)
        put(1);
    usleep(100);
    MPI_Win_flush_all(win);
}

static void flush_one_of_two(void)
{
    if (rank == 0) {
        MPI_Put(&one, 1, MPI_LONG, 2, 0, 1, MPI_LONG, win);
        put(1);
        MPI_Win_flush(2, win);
    }
}

static void many_puts(void)
{
    for (int i = 0; rank < size / 2 && i < MANY; i++)
        MPI_Put(&one, 1, MPI_LONG, size / 2 + rank, 8 * (MPI_Aint)i, 1, MPI_LONG, win);
    MPI_Win_flush_all(win);
}

static void many_atomics(void)
{
    for (int i = 0; rank > 0 && i < MANY; i++)
        MPI_Fetch_and_op(&one, &old[i], MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_flush_all(win);
}

static void swap_in_turn(void)
{
    for (int i = 0; rank == 1 && i < 10; i++) {
        MPI_Compare_and_swap(&one, &one, old, MPI_LONG, 0, 0, win);
        MPI_Win_flush_local(0, win);
    }
}

static void to_nobody(void)
{
    put(MPI_PROC_NULL);
    MPI_Win_flush_all(win);
    usleep(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } probes[] = {{"put", put_to_last},
                  {"flush-local", put_locally_complete},
                  {"request", put_by_request},
                  {"outcast", put_to_all},
                  {"gather", get_from_all},
                  {"shift", shift_by_half},
                  {"overlap", put_under_computation},
                  {"flush-one", flush_one_of_two},
                  {"rate", many_puts},
                  {"atomics", many_atomics},
                  {"swaps", swap_in_turn},
                  {"nobody", to_nobody}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    size_t chosen = 0;
    while (argc < 2 || strcmp(probes[chosen].name, argv[1]) != 0)
        if (++chosen == sizeof probes / sizeof *probes)
            MPI_Abort(MPI_COMM_WORLD, 2);
    char *base;
    buffer = calloc(size + 1, MIB);
    MPI_Win_allocate((MPI_Aint)2 * MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    /* Until the same time, which a barrier would not give ranks that share hosts. */
    while (MPI_Wtime() < 100e-6)
        ;

    double start = MPI_Wtime();
    probes[chosen].run();
    double mine = MPI_Wtime() - start, longest;
    MPI_Win_unlock_all(win);
    MPI_Reduce(&mine, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", longest * 1e6);
    MPI_Win_free(&win);
    free(buffer);
    MPI_Finalize();
    return 0;
}
