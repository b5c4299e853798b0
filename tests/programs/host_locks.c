/* Each rank holds a lock in a shared window twice, for 1 ms of stated computation. Rank 0 prints the milliseconds, if
 * no update was lost. Usage: host_locks mutex|semaphore|barrier|backoff */
#include <mpi.h>
#include <pthread.h>
#include <rmasim/rmasim.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 2, BACKOFF_TURNS = 200 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_barrier_t barrier;
    sem_t semaphore;
    atomic_int taken;
    int count;
} shared_t;

static void initialize(shared_t *shared, int size)
{
    pthread_mutexattr_t for_mutex;
    pthread_barrierattr_t for_barrier;
    pthread_mutexattr_init(&for_mutex);
    pthread_mutexattr_setpshared(&for_mutex, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->mutex, &for_mutex);
    pthread_barrierattr_init(&for_barrier);
    pthread_barrierattr_setpshared(&for_barrier, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &for_barrier, size);
    sem_init(&shared->semaphore, 1, 1);
    shared->taken = shared->count = 0;
}

static void update(shared_t *shared)
{
    int count = shared->count;
    rmasim_compute(1e-3);
    shared->count = count + 1;
}

static void update_under(const char *lock, shared_t *shared, int rank, int size)
{
    if (strcmp(lock, "mutex") == 0) {
        pthread_mutex_lock(&shared->mutex);
        update(shared);
        pthread_mutex_unlock(&shared->mutex);
    } else if (strcmp(lock, "semaphore") == 0) {
        sem_wait(&shared->semaphore);
        update(shared);
        sem_post(&shared->semaphore);
    } else if (strcmp(lock, "barrier") == 0) {
        for (int turn = 0; turn < size; turn++) {
            if (turn == rank)
                update(shared);
            pthread_barrier_wait(&shared->barrier);
        }
    } else {
        while (atomic_exchange(&shared->taken, 1))
            for (volatile int turn = 0; turn < BACKOFF_TURNS; turn++)
                continue;
        update(shared);
        shared->taken = 0;
    }
}

int main(int argc, char **argv)
{
    int rank, size, unit;
    shared_t *shared;
    MPI_Aint bytes;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate_shared(rank ? 0 : sizeof *shared, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &shared);
    if (rank == 0)
        initialize(shared, size);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++)
        update_under(argv[1], shared, rank, size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && shared->count == ROUNDS * size)
        printf("%.3f\n", (MPI_Wtime() - start) * 1e3);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
