/* Calls that a recording cannot just write down, on two ranks unless a topic says otherwise. */
#include "topics.h"

#include <unistd.h>

static MPI_Win open_window(void)
{
    long *memory;
    MPI_Win win;
    MPI_Win_allocate(128 * sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD, &memory, &win);
    memset(memory, 0, 128 * sizeof(long));
    MPI_Barrier(WORLD);
    return win;
}

static MPI_Group group_of_other(void)
{
    MPI_Group world, other;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &next, &other);
    return other;
}

/* Rank 0 waits in a loop of each kind of test. */
static void loops(void)
{
    MPI_Win win = open_window();
    MPI_Request request;
    int value = 0, done;
    if (rank == 1) {
        for (int tag = 0; tag < 2; tag++) {
            usleep(100);
            MPI_Send(&value, 1, MPI_INT, 0, tag, WORLD);
        }
        MPI_Win_start(group_of_other(), 0, win);
        usleep(100);
        MPI_Win_complete(win);
    } else {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        for (done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        for (done = 0; !done;)
            MPI_Iprobe(1, 1, WORLD, &done, MPI_STATUS_IGNORE);
        MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_post(group_of_other(), 0, win);
        for (done = 0; !done;)
            MPI_Win_test(win, &done);
    }
    MPI_Win_free(&win);
}

/* Waits for 200 us by the clock, and flushes nothing ten times. */
static void idling(void)
{
    MPI_Win win = open_window();
    for (double start = MPI_Wtime(); MPI_Wtime() < start + 200e-6;)
        continue;
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 10; i++)
        MPI_Win_flush_all(win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* Every operation, with scattered data and requests, on a communicator that is not the world. */
static void operations(void)
{
    static long out[64], in[64], cells[64];
    MPI_Comm reversed;
    MPI_Datatype strided, square;
    MPI_Request requests[4];
    MPI_Win win;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Type_vector(4, 2, 4, MPI_LONG, &strided);
    MPI_Type_create_subarray(2, (int[]){8, 8}, (int[]){2, 4}, (int[]){1, 1}, MPI_ORDER_C, MPI_LONG, &square);
    MPI_Type_commit(&strided);
    MPI_Type_commit(&square);
    MPI_Win_create(cells, sizeof cells, sizeof(long), MPI_INFO_NULL, reversed, &win);
    MPI_Win_set_name(win, "the cells");
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Put(out, 1, strided, rank, 0, 1, square, win);
    MPI_Win_flush_local(rank, win);
    MPI_Win_flush(rank, win);
    MPI_Get(in, 8, MPI_LONG, rank, 0, 1, strided, win);
    MPI_Accumulate(out, 2, MPI_DOUBLE, rank, 40, 2, MPI_DOUBLE, MPI_MAX, win);
    MPI_Get_accumulate(NULL, 0, MPI_LONG, in + 8, 1, MPI_LONG, rank, 42, 1, MPI_LONG, MPI_NO_OP, win);
    MPI_Fetch_and_op(out, in + 9, MPI_UNSIGNED, rank, 43, MPI_BXOR, win);
    MPI_Compare_and_swap(out, out + 1, in + 10, MPI_INT, rank, 44, win);
    MPI_Put(out, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win);
    MPI_Win_unlock(rank, win);
    MPI_Win_lock_all(0, win);
    MPI_Rput(out, 1, MPI_LONG, rank, 0, 1, MPI_LONG, win, &requests[0]);
    MPI_Rget(in, 1, MPI_LONG, rank, 1, 1, MPI_LONG, win, &requests[1]);
    MPI_Raccumulate(out, 1, MPI_LONG, rank, 2, 1, MPI_LONG, MPI_REPLACE, win, &requests[2]);
    MPI_Rget_accumulate(out, 1, MPI_LONG, in + 1, 1, MPI_LONG, rank, 3, 1, MPI_LONG, MPI_SUM, win, &requests[3]);
    for (int i = 0; i < 4; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);

    MPI_Recv_init(in, 1, MPI_LONG, rank, 0, reversed, &requests[0]);
    MPI_Send_init(out, 1, MPI_LONG, rank, 0, reversed, &requests[1]);
    MPI_Comm_free(&reversed);
    MPI_Startall(2, requests);
    for (int i = 0; i < 2; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

/* Every kind of epoch and a message, with `count` longs. */
static void exchange(MPI_Win fenced, MPI_Win posted, MPI_Win locked, int count)
{
    static long out[8], in[8];
    MPI_Put(out, count, MPI_LONG, next, 0, count, MPI_LONG, fenced);
    MPI_Win_fence(0, fenced);
    MPI_Win_post(group_of_other(), 0, posted);
    MPI_Win_start(group_of_other(), 0, posted);
    MPI_Put(out, count, MPI_LONG, next, 0, count, MPI_LONG, posted);
    MPI_Win_complete(posted);
    MPI_Win_wait(posted);
    MPI_Put(out, count, MPI_LONG, next, 0, count, MPI_LONG, locked);
    MPI_Win_flush(next, locked);
    MPI_Sendrecv(out, count, MPI_LONG, next, 0, in, count, MPI_LONG, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, count, MPI_LONG, MPI_SUM, WORLD);
}

/* Exchanges of 8 bytes lie outside the region, and those of 56 inside. */
static void mark(int lag)
{
    MPI_Win fenced = open_window(), posted = open_window(), locked = open_window();
    MPI_Win_fence(0, fenced);
    MPI_Win_lock_all(0, locked);
    for (int step = 0; step < 30; step++) {
        if (step == 10 + lag * rank || step == 20)
            MPI_Pcontrol(step < 20);
        exchange(fenced, posted, locked, step >= 10 && step < 20 ? 7 : 1);
    }
    MPI_Win_unlock_all(locked);
    MPI_Win_free(&fenced);
    MPI_Win_free(&posted);
    MPI_Win_free(&locked);
}

static void region(void)
{
    mark(0);
}

static void ragged_region(void)
{
    mark(3);
}

static void quitting(void)
{
    MPI_Barrier(WORLD);
    if (rank == 1)
        exit(3);
    MPI_Barrier(WORLD);
}

/* Stays until it is killed. Simulated sleeps would soon reach the limit of time, and end the run. */
static void lingering(void)
{
    fclose(fopen("started", "w"));
    for (;;)
        pause();
}

static void between_groups(void)
{
    MPI_Comm inter;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, next, 0, &inter);
    MPI_Bcast(&(int){0}, 1, MPI_INT, rank ? 0 : MPI_ROOT, inter);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"loops", loops},         {"idling", idling},        {"operations", operations},
                                     {"region", region},       {"ragged", ragged_region}, {"quitting", quitting},
                                     {"lingering", lingering}, {"inter", between_groups}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
