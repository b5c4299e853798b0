/* Threads that call MPI at once, on two ranks. Usage: threads TOPIC [funneled]. It prints the microseconds that rank 0
 * took. */
#include "cpu_clock.h"

#include <mpi.h>
#include <pthread.h>
#include <rmasim/rmasim.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define US 1e-6

enum { THREADS = 4, ROUNDS = 10, WORDS = 8 };

static int rank;
static long *cells;
static MPI_Win win;
static MPI_Comm comms[THREADS];
static MPI_Request shared_request;
static sem_t go;
static atomic_int is_over;

static void expect(int condition)
{
    if (!condition)
        MPI_Abort(WORLD, 3);
}

static void tell(int tag)
{
    MPI_Send(NULL, 0, MPI_BYTE, 1 - rank, tag, WORLD);
}

static void hear(int tag)
{
    MPI_Recv(NULL, 0, MPI_BYTE, 1 - rank, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Thread 0 of rank 0 waits for the answer to what thread 1 sends once it is prepared. */
static void answer_to(int thread, void (*prepare)(void))
{
    if (rank == 0 && thread == 0) {
        hear(2);
    } else if (rank == 0 && thread == 1) {
        prepare();
        tell(1);
    } else if (rank == 1 && thread == 0) {
        hear(1);
        tell(2);
    }
}

static void compute(void)
{
    rmasim_compute(100 * US);
}

static void nap(void)
{
    usleep(100);
}

static int is_woken_within(long ns)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += (limit.tv_nsec + ns) / 1000000000;
    limit.tv_nsec = (limit.tv_nsec + ns) % 1000000000;
    return sem_timedwait(&go, &limit) == 0;
}

static void time_out(void)
{
    rmasim_compute(US);
    is_woken_within(50000000);
}

static void burn(void)
{
    for (double end = cpu_seconds() + 0.03; cpu_seconds() < end;)
        ;
}

static void after_computing(int thread)
{
    answer_to(thread, compute);
}

static void after_sleeping(int thread)
{
    answer_to(thread, nap);
}

static void after_timeout(int thread)
{
    answer_to(thread, time_out);
}

/* Thread 2 ticks in the background, until thread 0 is done. */
static void beside_ticks(int thread)
{
    answer_to(thread, compute);
    if (thread == 0)
        sem_post(&go);
    while (thread == 2 && !is_woken_within(200000))
        ;
}

static void after_burning(int thread)
{
    answer_to(thread, burn);
}

static void side_by_side(int thread)
{
    rmasim_compute((thread + 1) * 100 * US);
    MPI_Barrier(comms[thread]);
}

static void in_a_chain(int thread)
{
    if (thread > 0)
        sem_wait(&go);
    compute();
    sem_post(&go);
}

static void flushes(int thread)
{
    for (long round = 0; rank == 0 && round < ROUNDS; round++) {
        MPI_Put(&round, 1, MPI_LONG, 1, thread, 1, MPI_LONG, win);
        MPI_Win_flush(1, win);
    }
}

/* Each thread adds to its own words, and reads them back scattered, at a pace of its own. */
static void results(int thread)
{
    MPI_Datatype apart;
    MPI_Type_vector(WORDS, 1, 2, MPI_LONG, &apart);
    MPI_Type_commit(&apart);
    for (long round = 1; round <= ROUNDS; round++) {
        long ones[WORDS] = {1, 1, 1, 1, 1, 1, 1, 1}, got[2 * WORDS] = {0};
        rmasim_compute(thread * 0.37 * US);
        MPI_Accumulate(ones, WORDS, MPI_LONG, 1 - rank, (MPI_Aint)thread * WORDS, WORDS, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(1 - rank, win);
        MPI_Get(got, 1, apart, 1 - rank, (MPI_Aint)thread * WORDS, WORDS, MPI_LONG, win);
        rmasim_compute(0.21 * US);
        MPI_Win_flush_all(win);
        expect(got[0] == round && got[2 * WORDS - 2] == round);
    }
    MPI_Type_free(&apart);
}

/* Rank 1 holds the lock until thread 1 of rank 0 tells it. */
static void held_lock(int thread)
{
    if (rank == 1 && thread == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        hear(1);
        MPI_Win_unlock(1, win);
    } else if (rank == 0 && thread == 0) {
        rmasim_compute(10 * US);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Win_unlock(1, win);
    } else if (rank == 0 && thread == 1) {
        compute();
        tell(1);
    }
}

/* The two ranks' threads come in opposite orders. */
static void constructors(int thread)
{
    MPI_Comm split, joined;
    MPI_Group group;
    MPI_Win own;
    int *word, sum;
    rmasim_compute((rank ? THREADS - thread : thread) * 10 * US);
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_group(WORLD, group, thread, &joined);
    MPI_Comm_split(comms[thread], 0, rank, &split);
    MPI_Win_allocate(sizeof *word, sizeof *word, MPI_INFO_NULL, split, &word, &own);
    MPI_Win_fence(0, own);
    MPI_Put(&thread, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, own);
    MPI_Win_fence(0, own);
    MPI_Allreduce(word, &sum, 1, MPI_INT, MPI_SUM, joined);
    expect(sum == 2 * thread);
    MPI_Win_free(&own);
    MPI_Comm_free(&split);
    MPI_Comm_free(&joined);
    MPI_Group_free(&group);
}

/* Rank 1 computes. Unless `polls`, nobody serves the accumulate meanwhile. */
static void accumulate_while(int thread, int polls)
{
    long one = 1;
    if (rank == 0 && thread == 0) {
        rmasim_compute(10 * US);
        MPI_Accumulate(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(1, win);
    } else if (rank == 1 && thread == 0) {
        compute();
        is_over = 1;
    }
    for (int found; polls && rank == 1 && thread == 1 && !is_over;)
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void with_poller(int thread)
{
    accumulate_while(thread, 1);
}

static void without_poller(int thread)
{
    accumulate_while(thread, 0);
}

static void generalized(int thread)
{
    if (thread == 0) {
        MPI_Grequest_start(NULL, NULL, NULL, NULL, &shared_request);
        MPI_Request request = shared_request;
        sem_post(&go);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    } else if (thread == 1) {
        sem_wait(&go);
        compute();
        MPI_Grequest_complete(shared_request);
    }
}

/* Thread 1 of rank 0 spins on a mutex while thread 0 makes a round trip, and then makes one itself. */
static void spinning(int thread)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int trips;
    for (int trip = 0; trip < 2 * ROUNDS; trip++) {
        if (rank == 1 && thread == 0) {
            hear(1);
            tell(2);
        } else if (rank == 0 && thread == trip % 2) {
            for (int seen = -1; seen != trip; pthread_mutex_unlock(&mutex)) {
                pthread_mutex_lock(&mutex);
                seen = trips;
            }
            tell(1);
            hear(2);
            pthread_mutex_lock(&mutex);
            trips++;
            pthread_mutex_unlock(&mutex);
        }
    }
}

/* Each thread makes its own word ready, thread i after (i + 1) x 100 us. Rank 0 gets the words. */
static void partitions(int thread)
{
    static long words[THREADS];
    static atomic_int done;
    if (thread == 0) {
        if (rank == 0)
            MPI_Precv_init(words, 2, THREADS / 2, MPI_LONG, 1, 0, WORLD, MPI_INFO_NULL, &shared_request);
        else
            MPI_Psend_init(words, THREADS, 1, MPI_LONG, 0, 0, WORLD, MPI_INFO_NULL, &shared_request);
        MPI_Start(&shared_request);
    } else {
        sem_wait(&go);
    }
    sem_post(&go);
    if (rank == 1) {
        rmasim_compute((thread + 1) * 100 * US);
        words[thread] = thread + 1;
        MPI_Pready(thread, shared_request);
    }
    if (++done == THREADS) {
        MPI_Wait(&shared_request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
        expect(words[0] == 1 && words[THREADS - 1] == THREADS);
        MPI_Request_free(&shared_request);
    }
}

static int await_sibling(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return sem_wait(&go);
}

static void add_after_sibling(void *in, void *inout, int *count, MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    (void)count, (void)type;
    sem_wait(&go);
    *(int *)inout += *(int *)in;
}

/* Each of thread 0's two callbacks waits for a computation of thread 1. */
static void callbacks(int thread)
{
    int key, sum = 1;
    MPI_Op op;
    MPI_Request request;
    for (int i = 0; thread == 1 && i < 2; i++) {
        compute();
        sem_post(&go);
    }
    if (thread != 0)
        return;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, await_sibling, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
    MPI_Op_create(add_after_sibling, 1, &op);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op_free(&op);
    expect(sum == 2);
}

static void *burn_and_end(void *unused)
{
    burn();
    return unused;
}

static void burn_in_child(void)
{
    pthread_t child;
    pthread_create(&child, NULL, burn_and_end, NULL);
    pthread_join(child, NULL);
}

static void after_child(int thread)
{
    answer_to(thread, burn_in_child);
}

/* Rank 1 waits for the storage in one thread, and computes in another. */
static void beside_storage(int thread)
{
    accumulate_while(thread, 0);
    if (rank == 1 && thread == 1)
        MPI_File_delete("missing", MPI_INFO_NULL);
}

static void deadlock(int thread)
{
    if (rank == 0 && thread < 2)
        hear(7 + thread);
}

static void beside_sleeper(int thread)
{
    for (int i = 0; rank == 0 && thread == 0 && i < 5000; i++)
        MPI_Barrier(MPI_COMM_SELF);
}

typedef struct {
    const char *name;
    void (*work)(int thread);
    int locks_all;
} topic_t;

/* clang-format off */
#define TOPIC(work, locks_all) {#work, work, locks_all}
static const topic_t topics[] = {
    TOPIC(after_computing, 0), TOPIC(after_sleeping, 0), TOPIC(after_timeout, 0), TOPIC(after_burning, 0),
    TOPIC(side_by_side, 0), TOPIC(in_a_chain, 0), TOPIC(flushes, 1), TOPIC(results, 1), TOPIC(held_lock, 0),
    TOPIC(constructors, 0), TOPIC(with_poller, 1), TOPIC(without_poller, 1), TOPIC(generalized, 0),
    TOPIC(callbacks, 0), TOPIC(after_child, 0), TOPIC(beside_storage, 1), TOPIC(beside_sleeper, 0),
    TOPIC(spinning, 0), TOPIC(beside_ticks, 0), TOPIC(partitions, 0), TOPIC(deadlock, 0)};
/* clang-format on */
static const topic_t *topic = topics;

static void *work(void *thread)
{
    topic->work((int)(intptr_t)thread);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t threads[THREADS];
    int required = argc > 2 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, required, &provided);
    expect(provided == required);
    while (strcmp(topic->name, argv[1]) != 0)
        topic++;
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    MPI_Win_allocate(sizeof *cells * THREADS * WORDS, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &win);
    memset(cells, 0, sizeof *cells * THREADS * WORDS);
    sem_init(&go, 0, 0);
    if (topic->locks_all)
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(WORLD);

    double start = MPI_Wtime();
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (rank == 0)
        printf("%.3f\n", (MPI_Wtime() - start) / US);
    if (topic->locks_all)
        MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
