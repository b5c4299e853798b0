/* Uses ARMCI's contiguous and strided transfers, accumulates, counters and mutexes. Prints "ok" and the ranks. */
#include <armci.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 32, BLOCK = 5, ROUNDS = 10 };

typedef struct {
    double grid[SIDE][SIDE], sums[SIDE];
    int tickets, guarded;
} segment_t;

static int rank, size;
static segment_t **segments;

static void expect(int condition, const char *topic)
{
    if (!condition) {
        printf("rank %d: wrong %s\n", rank, topic);
        fflush(stdout);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void move_block(void)
{
    double out[BLOCK][BLOCK], in[BLOCK][BLOCK];
    int next = (rank + 1) % size, near = sizeof out[0], far = sizeof segments[0]->grid[0];
    int counts[] = {sizeof out[0], BLOCK};
    for (int i = 0; i < BLOCK * BLOCK; i++)
        out[i / BLOCK][i % BLOCK] = 100 * rank + i;
    ARMCI_PutS(out, &near, &segments[next]->grid[2][3], &far, counts, 1, next);
    ARMCI_Barrier();
    ARMCI_GetS(&segments[0]->grid[2][3], &far, in, &near, counts, 1, 0);
    for (int i = 0; i < BLOCK * BLOCK; i++)
        expect(in[i / BLOCK][i % BLOCK] == 100 * (size - 1) + i, "block");
}

static void accumulate(void)
{
    double values[SIDE], scale = rank + 1;
    for (int i = 0; i < SIDE; i++)
        values[i] = i;
    ARMCI_Acc(ARMCI_ACC_DBL, &scale, values, segments[0]->sums, sizeof values, 0);
    ARMCI_Barrier();
    ARMCI_Get(segments[0]->sums, values, sizeof values, 0);
    for (int i = 0; i < SIDE; i++)
        expect(2 * values[i] == i * size * (size + 1), "sum");
}

static void count(void)
{
    int value;
    ARMCI_Create_mutexes(1);
    for (int round = 0; round < ROUNDS; round++) {
        ARMCI_Rmw(ARMCI_FETCH_AND_ADD, &value, &segments[0]->tickets, 1, 0);
        ARMCI_Lock(0, 0);
        ARMCI_Get(&segments[0]->guarded, &value, sizeof value, 0);
        value++;
        ARMCI_Put(&value, &segments[0]->guarded, sizeof value, 0);
        ARMCI_Fence(0);
        ARMCI_Unlock(0, 0);
    }
    ARMCI_Barrier();
    ARMCI_Get(&segments[0]->tickets, &value, sizeof value, 0);
    expect(value == ROUNDS * size, "counter");
    ARMCI_Get(&segments[0]->guarded, &value, sizeof value, 0);
    expect(value == ROUNDS * size, "mutex");
    ARMCI_Destroy_mutexes();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    ARMCI_Init();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    segments = calloc(size, sizeof(void *));
    ARMCI_Malloc((void **)segments, sizeof(segment_t));
    *segments[rank] = (segment_t){0};
    ARMCI_Barrier();
    move_block();
    accumulate();
    count();
    ARMCI_Barrier();
    if (rank == 0)
        printf("ok %d\n", size);
    ARMCI_Free(segments[rank]);
    free(segments);
    ARMCI_Finalize();
    MPI_Finalize();
    return 0;
}
