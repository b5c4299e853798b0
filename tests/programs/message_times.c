/* Times one message or collective. Usage: message_times NAME BYTES [scattered].
 * Prints the microseconds until the last rank is done. Scattered data is blocks of 8 bytes, 16 apart. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { MAX_RANKS = 64, LATE_US = 100 };

static int rank, size, count, counts[MAX_RANKS], starts[MAX_RANKS];
static MPI_Datatype type = MPI_DOUBLE;
static double *sent, *received;
static const char *name;

static int is(const char *candidate)
{
    return strcmp(name, candidate) == 0;
}

static void send_buffered(void)
{
    int bytes = count * (int)sizeof(double) + MPI_BSEND_OVERHEAD;
    void *buffer = malloc(bytes);
    MPI_Buffer_attach(buffer, bytes);
    MPI_Bsend(sent, count, type, 1, 0, WORLD);
    if (strstr(name, "detach"))
        MPI_Buffer_detach(&buffer, &bytes);
}

/* From rank 0 to rank 1. "late-" delays the receiver, and "-sender" counts only the sender's time. */
static double time_message(void)
{
    double start = MPI_Wtime();
    if (rank == 0) {
        if (strstr(name, "bsend"))
            send_buffered();
        else
            (strstr(name, "ssend") ? MPI_Ssend : MPI_Send)(sent, count, type, 1, 0, WORLD);
        return strstr(name, "-receiver") ? 0 : MPI_Wtime() - start;
    }
    if (strstr(name, "late-"))
        usleep(LATE_US);
    MPI_Recv(received, count, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return strstr(name, "-sender") ? 0 : MPI_Wtime() - start;
}

static void overlap(void)
{
    MPI_Request request;
    MPI_Iallreduce(sent, received, count, type, MPI_SUM, WORLD, &request);
    usleep(LATE_US);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void keep_last(void *in, void *inout, int *length, MPI_Datatype *datatype)
{
    (void)in, (void)inout, (void)length, (void)datatype;
}

static void allreduce_by_program(void)
{
    MPI_Op op;
    MPI_Op_create(keep_last, 1, &op);
    MPI_Allreduce(sent, received, count, type, op, WORLD);
}

static void run_reduction(void)
{
    if (is("reduce"))
        MPI_Reduce(sent, received, count, type, MPI_SUM, size - 1, WORLD);
    else if (is("allreduce"))
        MPI_Allreduce(sent, received, count, type, MPI_SUM, WORLD);
    else if (is("allreduce-user"))
        allreduce_by_program();
    else if (is("scan"))
        MPI_Scan(sent, received, count, type, MPI_SUM, WORLD);
    else if (is("reduce-scatter"))
        MPI_Reduce_scatter(sent, received, counts, type, MPI_SUM, WORLD);
    else if (is("overlap"))
        overlap();
    else
        MPI_Abort(WORLD, 2);
}

static double time_collective(void)
{
    MPI_Comm ring = MPI_COMM_NULL;
    if (is("neighbors"))
        MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
    double start = MPI_Wtime();
    if (is("barrier"))
        MPI_Barrier(WORLD);
    else if (is("bcast"))
        MPI_Bcast(sent, count, type, 1, WORLD);
    else if (is("gather"))
        MPI_Gather(sent, count, type, received, count, type, 1, WORLD);
    else if (is("gatherv"))
        MPI_Gatherv(sent, count, type, received, counts, starts, type, 1, WORLD);
    else if (is("scatter"))
        MPI_Scatter(sent, count, type, received, count, type, 1, WORLD);
    else if (is("allgather"))
        MPI_Allgather(sent, count, type, received, count, type, WORLD);
    else if (is("allgatherv"))
        MPI_Allgatherv(sent, count, type, received, counts, starts, type, WORLD);
    else if (is("alltoall"))
        MPI_Alltoall(sent, count, type, received, count, type, WORLD);
    else if (is("alltoallv"))
        MPI_Alltoallv(sent, counts, starts, type, received, counts, starts, type, WORLD);
    else if (is("neighbors"))
        MPI_Neighbor_alltoall(sent, count, type, received, count, type, ring);
    else
        run_reduction();
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (argc < 3 || size > MAX_RANKS)
        MPI_Abort(WORLD, 2);
    name = argv[1];
    count = (int)(strtol(argv[2], NULL, 10) / sizeof(double));
    if (argc > 3) {
        MPI_Type_create_resized(MPI_DOUBLE, 0, 2 * sizeof(double), &type);
        MPI_Type_commit(&type);
    }
    sent = calloc(2 * (size_t)size * count + 1, sizeof *sent);
    received = calloc(2 * (size_t)size * count + 1, sizeof *received);
    for (int i = 0; i < size; i++) {
        counts[i] = count;
        starts[i] = i * count;
    }

    double seconds = strstr(name, "send") ? time_message() : time_collective(), longest;
    /* The reduction must not meet the traffic that is timed. */
    usleep(100 * LATE_US);
    MPI_Reduce(&seconds, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    if (rank == 0)
        printf("%.4f\n", longest * 1e6);
    MPI_Finalize();
    return 0;
}
