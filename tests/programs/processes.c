/* Ranks as processes: their output, their input and their ways to end. Usage: processes NAME [ARGUMENT]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "usable_cores.h"

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, argument;

/* The last rank prints first, after a put that it need not wait for. */
static void print(void)
{
    enum { STEP = 125000 };
    char *base;
    MPI_Win win;
    MPI_Win_allocate((MPI_Aint)size * STEP, 1, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_lock(MPI_LOCK_SHARED, (rank + 1) % size, MPI_MODE_NOCHECK, win);
    MPI_Datatype bytes;
    MPI_Type_contiguous((size - rank) * STEP / 50, MPI_BYTE, &bytes);
    MPI_Type_commit(&bytes);
    MPI_Put(base, 1, bytes, (rank + 1) % size, 0, 1, bytes, win);
    MPI_Win_unlock((rank + 1) % size, win);
    printf("%d\n", rank);
    MPI_Type_free(&bytes);
    MPI_Win_free(&win);
}

static void race(void)
{
    long *mine, *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win win;
    MPI_Win_allocate_shared(sizeof(long), 1, MPI_INFO_NULL, WORLD, &mine, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &first);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 200; i++) {
        *first = (*first * 31 + rank) % 1000003;
        MPI_Win_sync(win);
    }
    printf("%d saw %ld\n", rank, *first);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void surroundings(void)
{
    char host[MPI_MAX_PROCESSOR_NAME], line[64] = "nothing\n";
    int length;
    MPI_Get_processor_name(host, &length);
    void *heap = malloc(1);
    printf("%p %p %ld\n", heap, (void *)&length, (long)time(NULL));
    printf("rank %d is %s of %s on %s with %s threads, and reads %s", rank, getenv("PMI_RANK"), getenv("PMI_SIZE"),
           host, getenv("OMP_NUM_THREADS"), fgets(line, sizeof line, stdin) ? line : "nothing\n");
    free(heap);
}

static void children(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        usleep(1);
        exit(7);
    }
    waitpid(child, &status, 0);
    printf("%d %d\n", WEXITSTATUS(status), WEXITSTATUS(system("exit 8"))); /* NOLINT(cert-env33-c) */
}

static void crash(void)
{
    MPI_Barrier(WORLD); /* the last call */
    if (rank == 1)
        raise(argument);
    MPI_Barrier(WORLD);
}

static void leave(void)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        exit(argument);
}

static void abort_all(void)
{
    if (rank == 1)
        MPI_Abort(WORLD, argument);
}

static void deadlock(void)
{
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size, 5, WORLD, MPI_STATUS_IGNORE);
}

static void go_on_for_ever(void)
{
    printf("%d\n", getpid());
    for (;;)
        MPI_Barrier(WORLD);
}

static void spin_for_ever(void)
{
    MPI_Barrier(WORLD);
    for (volatile int stay = 1; stay && rank == 1;)
        ;
}

/* Writes at random over the start of its channel, the last mapping of rmasim's file that it has made. */
static void scribble(void)
{
    unsigned char *channel = NULL;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!channel && fgets(line, sizeof line, maps))
        if (strstr(line, "memfd:rmasim") && strstr(line, "rw-s"))
            channel = (unsigned char *)strtoul(line, NULL, 16);
    fclose(maps);
    unsigned seed = argument;
    MPI_Request requests[2];
    for (int round = 0; round < 20; round++) {
        MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, &requests[0]);
        MPI_Irecv(&argument, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
        for (int i = 0; channel && rank == 1 && i < 40; i++)
            channel[rand_r(&seed) % 1024] = rand_r(&seed);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void send_wild_buffer(void)
{
    MPI_Bcast((void *)4096, 1 << 20, MPI_BYTE, 0, WORLD);
}

/* More than a queue holds, and more completions than one delivery of mail does. */
static void flood(void)
{
    enum { COUNT = 20000 };
    static int sent[COUNT], received[COUNT];
    static MPI_Request requests[2 * COUNT];
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(&received[i], 1, MPI_INT, 1 - rank, 0, WORLD, &requests[i]);
    for (int i = 0; i < COUNT; i++) {
        sent[i] = i;
        MPI_Isend(&sent[i], 1, MPI_INT, 1 - rank, 0, WORLD, &requests[COUNT + i]);
    }
    MPI_Waitall(2 * COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT; i++)
        wrong += received[i] != i;
    printf("%d wrong\n", wrong);
}

static void *compute_until_free(void *cores)
{
    while (usable_cores() < *(int *)cores && clock() < 10 * CLOCKS_PER_SEC)
        ;
    printf("%d cores\n", usable_cores());
    return NULL;
}

/* Quick turns gather the ranks on one core, which a new thread inherits. The argument is how many there are in all. */
static void gather_and_compute(void)
{
    for (int turn = 0; turn < 1000; turn++)
        MPI_Bcast(&argument, 1, MPI_INT, turn % size, WORLD);
    pthread_t thread;
    pthread_create(&thread, NULL, compute_until_free, &argument);
    pthread_join(thread, NULL);
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"print", print},        {"race", race},         {"surroundings", surroundings},
                 {"children", children},  {"crash", crash},       {"exit", leave},
                 {"abort", abort_all},    {"deadlock", deadlock}, {"loop", go_on_for_ever},
                 {"spin", spin_for_ever}, {"scribble", scribble}, {"wild", send_wild_buffer},
                 {"flood", flood},        {"return", nothing},    {"cores", gather_and_compute}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    argument = argc > 2 ? atoi(argv[2]) : 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    MPI_Finalize();
    return argc > 1 && strcmp(argv[1], "return") == 0 && rank == 1 ? argument : 0;
}
