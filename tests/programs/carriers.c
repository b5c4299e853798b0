/* What a rank has for itself, and its ways to end, with nothing that would keep it from being a fiber.
 * Usage: carriers NAME [ARGUMENT...]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <errno.h>
#include <fenv.h>
#include <getopt.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, argument, argument_count;
static char **arguments;
static int constructed, initialized = 100;
static _Thread_local int local = 7;

/* Every other rank runs meanwhile. */
static void let_others_run(void)
{
    MPI_Barrier(WORLD);
    MPI_Barrier(WORLD);
}

__attribute__((constructor)) static void construct(void)
{
    constructed++;
}

static void variables(void)
{
    initialized += rank;
    local += rank;
    arguments[1][0] = (char)('a' + rank);
    errno = 1000 + rank;
    fesetround(rank % 2 ? FE_UPWARD : FE_DOWNWARD);
    let_others_run();
    int error = errno, rounds_up = fegetround() == FE_UPWARD;
    printf("%d: %d %d %d %c %d %d %s\n", rank, constructed, initialized, local, arguments[1][0], error, rounds_up,
           getenv("PMI_RANK"));
}

static void libc(void)
{
    char text[] = "one two three four";
    time_t day = (time_t)rank * 86400;
    const struct tm *date = gmtime(&day);
    if (rank > 1) {
        srand(rank);
        srand48(rank);
    }
    const char *word = strtok(text + 4 * (rank % 2), " ");
    for (; word; word = strtok(NULL, " ")) {
        printf("%d: %s %d %ld %.6f day %d\n", rank, word, rand(), random(), drand48(), date->tm_mday);
        let_others_run();
        if (strcmp(word, rank % 2 ? "three" : "two") == 0)
            break;
    }
}

static void options(void)
{
    static int flag;
    static const struct option names[] = {{"flag", no_argument, &flag, 1}, {"size", required_argument, NULL, 's'}, {0}};
    for (int option; (option = getopt_long(argument_count, arguments, "abcn:", names, NULL)) != -1; flag = 0) {
        let_others_run();
        printf("%d: %c %s %d\n", rank, option ? option : '-', optarg ? optarg : "-", flag);
    }
    for (int i = optind; i < argument_count; i++)
        printf("%d: operand %s\n", rank, arguments[i]);
}

/* It leaves the last line unfinished and the file open. */
static void streams(void)
{
    char line[64];
    printf("%d begins ", rank);
    let_others_run();
    printf("and reads %s", fgets(line, sizeof line, stdin) ? line : "nothing\n");
    fprintf(fopen("appended", "a"), "%d\n", rank);
    if (rank == size - 1)
        fflush(NULL);
    if (rank == 0)
        fclose(stdout);
    let_others_run();
    printf("[%d ends]", rank);
}

static int says_farewell;

static void at_exit(void)
{
    printf("%d exits\n", rank);
}

__attribute__((destructor)) static void destruct(void)
{
    if (says_farewell)
        printf("%d is destructed\n", rank);
}

static void farewell(void)
{
    says_farewell = 1;
    atexit(at_exit);
    MPI_Finalize();
    if (rank == 1)
        _exit(0);
    exit(rank == 2 ? argument : 0);
}

static void windows(void)
{
    enum { COUNT = 300 };
    static long in_data[COUNT], got[COUNT];
    long on_stack[COUNT], sent[COUNT], *const bases[] = {in_data, on_stack};
    int right = (rank + 1) % size, left = (rank + size - 1) % size, wrong = 0;
    for (int i = 0; i < COUNT; i++)
        sent[i] = rank * COUNT + i;
    for (int kind = 0; kind < 2; kind++) {
        MPI_Win win;
        MPI_Win_create(bases[kind], sizeof in_data, sizeof(long), MPI_INFO_NULL, WORLD, &win);
        MPI_Win_fence(0, win);
        MPI_Put(sent, 1, MPI_LONG, right, 0, 1, MPI_LONG, win);
        MPI_Put(sent + 1, COUNT - 1, MPI_LONG, right, 1, COUNT - 1, MPI_LONG, win);
        MPI_Win_fence(0, win);
        MPI_Get(got, COUNT, MPI_LONG, right, 0, COUNT, MPI_LONG, win);
        MPI_Win_fence(0, win);
        for (int i = 0; i < COUNT; i++)
            wrong += bases[kind][i] != left * COUNT + i || got[i] != sent[i];
        MPI_Win_free(&win);
    }
    printf("%d wrong\n", wrong);
}

/* Messages from the stack of one rank to that of the next. */
static void ring(void)
{
    enum { COUNT = 300 };
    long sent[COUNT], received[COUNT];
    int left = (rank + size - 1) % size, wrong = 0;
    for (int i = 0; i < COUNT; i++)
        sent[i] = rank * COUNT + i;
    MPI_Sendrecv(sent, COUNT, MPI_LONG, (rank + 1) % size, 0, received, COUNT, MPI_LONG, left, 0, WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        wrong += received[i] != left * COUNT + i;
    printf("%d wrong\n", wrong);
}

/* Rank 1 spins on static data, through libc if there is an argument, until rank 0 has slept for 5 ms. */
static void flag(void)
{
    static long cell, zero;
    int (*volatile compare)(const void *, const void *, size_t) = memcmp;
    const long one = 1;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock_all(0, win);
    double start = MPI_Wtime();
    if (rank == 0) {
        usleep(5000);
        MPI_Put(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);
        MPI_Win_flush(1, win);
    } else if (rank == 1) {
        while (argument ? compare(&cell, &zero, sizeof cell) == 0 : !*(volatile long *)&cell)
            ;
        printf("%.1f\n", (MPI_Wtime() - start) * 1e6);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Each rank computes for 20 ms by its own CPU clock, and must not see the others' on it. */
static void compute(void)
{
    double start = MPI_Wtime();
    clock_t first = clock();
    while (clock() - first < CLOCKS_PER_SEC / 50)
        for (volatile int i = 0; i < 10000; i++)
            ;
    let_others_run();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("%.1f %.1f %.1f\n", (double)(clock() - first) * 1e3 / CLOCKS_PER_SEC,
               (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec - first) / 1e3, (MPI_Wtime() - start) * 1e3);
}

static void fold(void)
{
    enum { BYTES = 1 << 20 };
    volatile char *memory = calloc(BYTES, 1);
    if (rank == 0)
        memory[0] = 42;
    let_others_run();
    printf("%d\n", memory[0]);
    free((void *)memory);
}

static int recurse(int depth)
{
    volatile char frame[1024];
    frame[0] = (char)depth;
    if (depth == 0)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD);
    return depth == 0 ? 0 : recurse(depth - 1) + frame[0];
}

/* The argument is in KiB. */
static void overflow(void)
{
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == size - 1)
        printf("%d\n", recurse(argument) * 0);
}

static void crash(void)
{
    int *volatile nowhere = NULL;
    MPI_Barrier(WORLD); /* the last call */
    if (rank == 1 && argument == 0)
        *nowhere = 1; /* the crash; NOLINT(clang-analyzer-core.NullDereference) */
    if (rank == 1 && argument == 1)
        abort();
    assert(rank != 1 || argument != 2);
    if (rank == 1 && argument == 3)
        exit(5);
    if (argument == 4)
        MPI_Bcast((void *)4096, 1 << 20, MPI_BYTE, 0, WORLD);
    for (volatile int stay = 1; stay && rank == 1 && argument == 5;)
        ;
    if (rank == 1 && argument == 6)
        close(STDOUT_FILENO);
    while (argument == 7) {
        puts("again");
        MPI_Barrier(WORLD);
    }
    MPI_Barrier(WORLD);
}

/* Before MPI_Init, rank 0 waits for a file of rank 1. */
static void meet_by_file(void)
{
    const char *number = getenv("PMI_RANK");
    if (number && strcmp(number, "1") == 0)
        fclose(fopen("met", "w"));
    while (access("met", F_OK) != 0)
        usleep(1000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"variables", variables}, {"libc", libc},       {"options", options},   {"streams", streams},
                 {"farewell", farewell},   {"windows", windows}, {"flag", flag},         {"compute", compute},
                 {"fold", fold},           {"crash", crash},     {"overflow", overflow}, {"ring", ring}};
    if (strcmp(argv[1], "meet") == 0)
        meet_by_file();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    argument_count = argc;
    arguments = argv;
    argument = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    size_t chosen = 0;
    while (chosen < sizeof cases / sizeof *cases && strcmp(cases[chosen].name, argv[1]) != 0)
        chosen++;
    if (chosen < sizeof cases / sizeof *cases)
        cases[chosen].run();
    MPI_Finalize();
    return 0;
}
