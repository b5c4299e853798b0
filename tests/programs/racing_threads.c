/* One thread gets a word, and another loads it. Usage: racing_threads legal|racy, on 2 ranks, with the comments of
 * races.c. It fails if a construct of OpenMP has computed a wrong result. */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <threads.h>

static bool racy;
static int words[10];
static volatile int sink;
static MPI_Win win;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static bool is_ready;
static atomic_bool is_set;

static void fetch(int word)
{
    MPI_Get(&words[word], 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* race*: condition semaphore atomic join barrier task */
    MPI_Win_flush(1, win);
}

static void *produce(void *unused)
{
    fetch(0);
    pthread_mutex_lock(&mutex);
    is_ready = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    fetch(1);
    sem_post(&semaphore);
    fetch(2);
    atomic_store(&is_set, true);
    fetch(3);
    return unused;
}

static void use_pthreads(void)
{
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_create(&thread, NULL, produce, NULL);
    if (!racy) {
        pthread_mutex_lock(&mutex);
        while (!is_ready)
            pthread_cond_wait(&condition, &mutex);
        pthread_mutex_unlock(&mutex);
    }
    sink = words[0]; /* race*: condition */
    if (!racy)
        sem_wait(&semaphore);
    sink = words[1]; /* race*: semaphore */
    while (!racy && !atomic_load(&is_set))
        sched_yield();
    sink = words[2]; /* race*: atomic */
    if (!racy)
        pthread_join(thread, NULL);
    sink = words[3]; /* race*: join */
    if (racy)
        pthread_join(thread, NULL);
}

/* What C++ calls around the first use of a function's static variable. */
int guard_acquire(int64_t *guard) __asm__("__cxa_guard_acquire");
void guard_release(int64_t *guard) __asm__("__cxa_guard_release");

static void fetch_for_all(void)
{
    fetch(8);
}

static void initialize_once(void)
{
    static once_flag once = ONCE_FLAG_INIT;
    static int64_t guard;
#pragma omp parallel num_threads(2)
    {
        call_once(&once, fetch_for_all);
        sink = words[8];
        if (guard_acquire(&guard)) {
            fetch(9);
            guard_release(&guard);
        }
        sink = words[9];
    }
}

static void use_openmp(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        fetch(4);
        if (!racy) {
#pragma omp barrier
        }
        sink = words[4]; /* race*: barrier */
#pragma omp barrier
#pragma omp critical
        fetch(5);
    }

    static atomic_int has_begun;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task
        {
            atomic_store_explicit(&has_begun, 1, memory_order_relaxed);
            fetch(6);
        }
        while (!atomic_load_explicit(&has_begun, memory_order_relaxed))
            sched_yield();
        if (!racy) {
#pragma omp taskwait
        }
        sink = words[6]; /* race*: task */
#pragma omp taskwait
#pragma omp task depend(out : words[7])
        fetch(7);
#pragma omp task depend(in : words[7])
        sink = words[7];
    }
}

/* The stand-in wraps the data of these. */
static bool computes_rightly(void)
{
    long by_loop = 0, by_tasks = 0, step = 3;
#pragma omp parallel for schedule(dynamic) reduction(+ : by_loop) num_threads(2)
    for (int i = 0; i < 100; i++)
        by_loop += step * i;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop firstprivate(step) reduction(+ : by_tasks) num_tasks(7)
    for (int i = 0; i < 100; i++)
        by_tasks += step * i;
    return by_loop == step * 4950 && by_tasks == by_loop;
}

int main(int argc, char **argv)
{
    int rank, provided, *cell;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    racy = argc > 1 && strcmp(argv[1], "racy") == 0;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        use_pthreads();
        use_openmp();
        initialize_once();
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    bool is_right = computes_rightly();
    MPI_Finalize();
    return !is_right;
}
