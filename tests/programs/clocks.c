/* Computation, clocks and waiting loops. Usage: clocks NAME. Rank 0 prints the microseconds that NAME took it. */
#include <mpi.h>
#include <pthread.h>
#include <rmasim/rmasim.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { DELAY_US = 50000, BURN_US = 40000, THREADS = 4, BOUNCES = 50 };

static int rank;
static volatile long *flag;
static MPI_Win win;

static double microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)(now.tv_sec % 100000) * 1e6 + (double)now.tv_nsec / 1e3;
}

/* CPU clocks stay real. */
static void burn(double length)
{
    double end = microseconds(CLOCK_THREAD_CPUTIME_ID) + length;
    while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        ;
}

static void *compute_in_thread(void *unused)
{
    burn(BURN_US);
    return unused;
}

static void compute(void)
{
    burn(BURN_US);
}

static void compute_in_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, compute_in_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Waiting for a child takes real time, but no CPU time. */
static void idle(void)
{
    if (fork() == 0)
        _exit(usleep(300000));
    wait(NULL);
    burn(BURN_US);
}

static void state(void)
{
    rmasim_compute(DELAY_US * 1e-6);
}

static void sample(void)
{
    int runs = 0;
    for (int i = 1; i <= 10; i++) {
        RMASIM_SAMPLE_SCALED(3, i)
        {
            RMASIM_SAMPLE(1) burn(i * BURN_US / 4.0);
            runs++;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &runs, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0)
        printf("%d runs\n", runs);
}

static void sample_a_call(void)
{
    RMASIM_SAMPLE(1) MPI_Barrier(WORLD);
}

static void sleep_every_way(void)
{
    struct timespec second = {.tv_sec = 1}, until;
    sleep(1000);
    usleep(1000000);
    nanosleep(&second, NULL);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &second, NULL);
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
}

static void read_every_clock(void)
{
    struct timeval before, after;
    time_t seconds = time(NULL);
    double monotonic = microseconds(CLOCK_MONOTONIC);
    gettimeofday(&before, NULL);
    sleep(1000);
    gettimeofday(&after, NULL);
    printf("%ld %ld %.0f\n", (long)(time(NULL) - seconds), (long)(after.tv_sec - before.tv_sec),
           (microseconds(CLOCK_MONOTONIC) - monotonic) / 1e6);
}

static void spin_on_wtime(void)
{
    for (double end = MPI_Wtime() + DELAY_US * 1e-6; MPI_Wtime() < end;)
        ;
}

static void spin_on_libc(void)
{
    for (double end = microseconds(CLOCK_MONOTONIC) + DELAY_US; microseconds(CLOCK_MONOTONIC) < end;)
        ;
}

static void poll_many_times(void)
{
    int found;
    for (int i = 0; rank == 0 && i <= 100000; i++)
        MPI_Iprobe(1, 1, WORLD, &found, MPI_STATUS_IGNORE);
    /* News that does not end the loop must not shorten it. */
    for (long i = 0; rank == 1 && i < 500; i++) {
        MPI_Put(&i, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
        usleep(7);
    }
}

static void send_late(void)
{
    usleep(DELAY_US);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
}

static void spin_on_test(void)
{
    if (rank == 1) {
        send_late();
        return;
    }
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void spin_on_iprobe(void)
{
    if (rank == 1) {
        send_late();
        return;
    }
    for (int found = 0; !found;)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Returns whether this is the rank that waits for it. */
static int raise_flag_late(void)
{
    if (rank == 1) {
        usleep(DELAY_US);
        MPI_Put(&(long){1}, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
    }
    return rank == 0;
}

static void spin_on_sync(void)
{
    for (int waits = raise_flag_late(); waits && !*flag;)
        MPI_Win_sync(win);
}

static void spin_on_yield(void)
{
    for (int waits = raise_flag_late(); waits && !*flag;)
        sched_yield();
}

static void spin_on_memory(void)
{
    for (int waits = raise_flag_late(); waits && !*flag;)
        ;
}

static void bounce_flag(void)
{
    for (long round = 1; round <= BOUNCES; round++) {
        while (rank == 1 && *flag < round)
            ;
        MPI_Put(&round, 1, MPI_LONG, 1 - rank, 0, 1, MPI_LONG, win);
        MPI_Win_flush(1 - rank, win);
        while (*flag < round)
            ;
    }
}

static void count_on_the_stack(void)
{
    double start = microseconds(CLOCK_THREAD_CPUTIME_ID);
    for (volatile int i = 0; i < 100000000; i++)
        ;
    if (rank == 0)
        printf("%.0f\n", microseconds(CLOCK_THREAD_CPUTIME_ID) - start);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"compute", compute},
                 {"threads", compute_in_threads},
                 {"idle", idle},
                 {"state", state},
                 {"sample", sample},
                 {"sample-a-call", sample_a_call},
                 {"sleeps", sleep_every_way},
                 {"clocks", read_every_clock},
                 {"wtime", spin_on_wtime},
                 {"libc", spin_on_libc},
                 {"polls", poll_many_times},
                 {"test", spin_on_test},
                 {"iprobe", spin_on_iprobe},
                 {"sync", spin_on_sync},
                 {"yield", spin_on_yield},
                 {"memory", spin_on_memory},
                 {"bounce", bounce_flag},
                 {"count", count_on_the_stack}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    flag = calloc(1, sizeof *flag);
    MPI_Win_create((void *)flag, sizeof *flag, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(WORLD);

    double start = MPI_Wtime();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    double elapsed = MPI_Wtime() - start;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (rank == 0)
        printf("%.3f\n", elapsed * 1e6);
    free((void *)flag);
    MPI_Finalize();
    return 0;
}
