/* Checks point-to-point messages and requests. Usage: messages TOPIC, on two ranks or more. */
#include "topics.h"

#include <unistd.h>

/* More than any profile sends eagerly. */
enum { LARGE = 100000 };

static int sent[LARGE], received[LARGE];

static void fill(int *numbers, int count, int seed)
{
    for (int i = 0; i < count; i++)
        numbers[i] = 7 * i + seed;
}

static void expect_message(const MPI_Status *status, int source, int tag, int count)
{
    int got;
    MPI_Get_count(status, MPI_INT, &got);
    EXPECT(status->MPI_SOURCE == source && status->MPI_TAG == tag && got == count);
    for (int i = 0; i < count; i++)
        EXPECT(received[i] == 7 * i + source);
    memset(received, -1, sizeof received);
}

static void modes(void)
{
    int (*const blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Bsend,
                                                                                    MPI_Rsend};
    static char buffer[sizeof sent + MPI_BSEND_OVERHEAD];
    const int counts[] = {0, 1, LARGE};
    for (int mode = 0; mode < LENGTH(blocking); mode++) {
        for (int i = 0; i < LENGTH(counts); i++) {
            MPI_Request request;
            MPI_Status status;
            void *detached;
            int bytes;
            MPI_Buffer_attach(buffer, sizeof buffer);
            MPI_Irecv(received, LARGE, MPI_INT, previous, MPI_ANY_TAG, WORLD, &request);
            MPI_Barrier(WORLD);
            fill(sent, counts[i], rank);
            blocking[mode](sent, counts[i], MPI_INT, next, mode, WORLD);
            memset(sent, 0, sizeof sent);
            MPI_Wait(&request, &status);
            expect_message(&status, previous, mode, counts[i]);
            MPI_Buffer_detach(&detached, &bytes);
            EXPECT(detached == buffer && bytes == sizeof buffer);
        }
    }
}

/* A small message does not overtake a large one. */
static void order(void)
{
    MPI_Request requests[4];
    MPI_Status status;
    fill(sent, LARGE, rank);
    for (int i = 0; i < 4; i++)
        MPI_Isend(sent, i % 2 ? 1 : LARGE, MPI_INT, next, i, WORLD, &requests[i]);
    MPI_Recv(received, LARGE, MPI_INT, previous, 3, WORLD, &status);
    expect_message(&status, previous, 3, 1);
    for (int i = 0; i < 3; i++) {
        MPI_Recv(received, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        expect_message(&status, previous, i, i % 2 ? 1 : LARGE);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void exchanges(void)
{
    MPI_Status status;
    fill(received, LARGE, rank);
    MPI_Sendrecv_replace(received, LARGE, MPI_INT, next, 1, previous, 1, WORLD, &status);
    expect_message(&status, previous, 1, LARGE);
    fill(sent, LARGE, rank);
    MPI_Sendrecv(sent, LARGE, MPI_INT, rank, 2, received, LARGE, MPI_INT, rank, 2, WORLD, &status);
    expect_message(&status, rank, 2, LARGE);
    MPI_Sendrecv(sent, 1, MPI_INT, MPI_PROC_NULL, 3, received, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &status);
    expect_message(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void probes(void)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Status status;
    int found, count;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status);
    EXPECT(!found);
    MPI_Barrier(WORLD);
    usleep(100 * rank);
    fill(sent, LARGE, rank);
    MPI_Isend(sent, LARGE, MPI_INT, next, 1, WORLD, &requests[0]);
    usleep(1000);
    MPI_Isend(sent, 2, MPI_INT, next, 2, WORLD, &requests[1]);
    /* The loop ends though another message waits all the while. */
    while (!found)
        MPI_Iprobe(previous, 2, WORLD, &found, &status);
    MPI_Mprobe(previous, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(status.MPI_TAG == 1 && count == LARGE);
    MPI_Probe(previous, MPI_ANY_TAG, WORLD, &status);
    EXPECT(status.MPI_TAG == 2);
    MPI_Recv(received, 2, MPI_INT, previous, MPI_ANY_TAG, WORLD, &status);
    expect_message(&status, previous, 2, 2);
    MPI_Mrecv(received, LARGE, MPI_INT, &message, &status);
    expect_message(&status, previous, 1, LARGE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 hears from the last rank first, and from the others 100 us apart. */
static void arrivals(int (*complete_one)(int count, MPI_Request requests[]))
{
    MPI_Barrier(WORLD);
    if (rank > 0) {
        usleep(100 * (size - rank));
        MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Request *requests = malloc(size * sizeof *requests);
    requests[0] = MPI_REQUEST_NULL;
    for (int source = 1; source < size; source++)
        MPI_Irecv(&received[source], 1, MPI_INT, source, 0, WORLD, &requests[source]);
    for (int source = size - 1; source > 0; source--)
        EXPECT(complete_one(size, requests) == source && received[source] == source);
    EXPECT(complete_one(size, requests) == MPI_UNDEFINED);
    free(requests);
}

static int wait_any(int count, MPI_Request requests[])
{
    int index;
    MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    return index;
}

static int test_any(int count, MPI_Request requests[])
{
    int index, done = 0;
    while (!done)
        MPI_Testany(count, requests, &index, &done, MPI_STATUS_IGNORE);
    return index;
}

static int wait_some(int count, MPI_Request requests[])
{
    int done;
    MPI_Waitsome(count, requests, &done, sent, MPI_STATUSES_IGNORE);
    return done == 1 ? sent[0] : done;
}

static int test_some(int count, MPI_Request requests[])
{
    int done = 0;
    while (!done)
        MPI_Testsome(count, requests, &done, sent, MPI_STATUSES_IGNORE);
    return done == 1 ? sent[0] : done;
}

static void waits(void)
{
    arrivals(wait_any);
    arrivals(test_any);
    arrivals(wait_some);
    arrivals(test_some);
}

/* The requests outlast their communicator and datatype. */
static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Datatype pair;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Recv_init(received, 2, pair, previous, 5, comm, &requests[0]);
    MPI_Send_init(sent, 2, pair, next, 5, comm, &requests[1]);
    MPI_Type_free(&pair);
    MPI_Comm_free(&comm);
    fill(sent, 4, rank);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
        expect_message(&statuses[0], previous, 5, 4);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static int cancelled(MPI_Request *request)
{
    MPI_Status status;
    int flag;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static void cancel(void)
{
    MPI_Request request;
    int found;
    MPI_Irecv(received, 1, MPI_INT, previous, 0, WORLD, &request);
    EXPECT(cancelled(&request));
    MPI_Issend(sent, 1, MPI_INT, next, 1, WORLD, &request);
    EXPECT(cancelled(&request));
    MPI_Isend(sent, LARGE, MPI_INT, next, 1, WORLD, &request);
    EXPECT(cancelled(&request));
    MPI_Barrier(WORLD);
    MPI_Iprobe(previous, 1, WORLD, &found, MPI_STATUS_IGNORE);
    EXPECT(!found);

    MPI_Irecv(received, 1, MPI_INT, previous, 2, WORLD, &request);
    MPI_Ssend(&rank, 1, MPI_INT, next, 2, WORLD);
    MPI_Barrier(WORLD);
    EXPECT(!cancelled(&request) && received[0] == previous);
}

static int query(void *calls, MPI_Status *status)
{
    ++*(int *)calls;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    MPI_Request request;
    MPI_Status status;
    int calls = 0, done, count;
    MPI_Grequest_start(query, release, NULL, &calls, &request);
    MPI_Test(&request, &done, &status);
    EXPECT(!done && calls == 0);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(calls == 11 && count == 3);
}

static void errors(void)
{
    MPI_Request request;
    MPI_Status status;
    EXPECT_ERROR(MPI_ERR_RANK, MPI_Send(sent, 1, MPI_INT, size, 0, WORLD));
    EXPECT_ERROR(MPI_ERR_TAG, MPI_Send(sent, 1, MPI_INT, next, -5, WORLD));
    EXPECT_ERROR(MPI_ERR_COUNT, MPI_Send(sent, -1, MPI_INT, next, 0, WORLD));
    EXPECT_ERROR(MPI_ERR_TYPE, MPI_Send(sent, 1, MPI_DATATYPE_NULL, next, 0, WORLD));
    EXPECT_ERROR(MPI_ERR_COMM, MPI_Send(sent, 1, MPI_INT, next, 0, MPI_COMM_NULL));
    EXPECT_ERROR(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, next, 0, WORLD));
    EXPECT_ERROR(MPI_ERR_BUFFER, MPI_Bsend(sent, 1, MPI_INT, next, 0, WORLD));

    received[1] = -1;
    MPI_Send(sent, 2, MPI_INT, next, 0, WORLD);
    EXPECT_ERROR(MPI_ERR_TRUNCATE, MPI_Recv(received, 1, MPI_INT, previous, 0, WORLD, &status));
    MPI_Irecv(received, 1, MPI_INT, previous, 0, WORLD, &request);
    MPI_Send(sent, LARGE, MPI_INT, next, 0, WORLD);
    EXPECT_ERROR(MPI_ERR_IN_STATUS, MPI_Waitall(1, &request, &status));
    EXPECT(class_of(status.MPI_ERROR) == MPI_ERR_TRUNCATE && received[1] == -1);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {
        {"modes", modes},  {"order", order},           {"exchanges", exchanges}, {"probes", probes},
        {"waits", waits},  {"persistent", persistent}, {"cancel", cancel},       {"generalized", generalized},
        {"errors", errors}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
