/* Calls that SMPI's time-independent traces hold only in part. The argument names one habit. */
#include <mpi.h>
#include <string.h>

/* Past every eager limit, so that a send without its receive never ends. */
enum { COUNT = 100000, STEPS = 3 };

static char out[2][COUNT], in[2][COUNT];
static int rank, size, left, right;

static void start_exchange(MPI_Request requests[4])
{
    MPI_Irecv(in[0], COUNT, MPI_CHAR, left, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in[1], COUNT, MPI_CHAR, right, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out[0], COUNT, MPI_CHAR, right, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out[1], COUNT, MPI_CHAR, left, 2, MPI_COMM_WORLD, &requests[3]);
}

static void shift(int to, int from)
{
    MPI_Sendrecv(out[0], COUNT, MPI_CHAR, to, 5, in[0], COUNT, MPI_CHAR, from, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The ends of the chain have MPI_PROC_NULL for a neighbour. */
static void null_peers(void)
{
    MPI_Request requests[4];
    start_exchange(requests);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    start_exchange(requests);
    for (int i = 0; i < 4; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Send(out[0], COUNT, MPI_CHAR, right, 3, MPI_COMM_WORLD);
    MPI_Recv(in[0], COUNT, MPI_CHAR, left, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 answers each rank's MPI_Sendrecv by plain calls, while a message with another tag waits. */
static void plain_partner(void)
{
    MPI_Request request;
    if (rank > 0) {
        MPI_Irecv(in[1], COUNT, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
        shift(0, 0);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int peer = 1; rank == 0 && peer < size; peer++) {
        MPI_Recv(in[0], COUNT, MPI_CHAR, peer, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(out[0], COUNT, MPI_CHAR, peer, 5, MPI_COMM_WORLD);
        MPI_Send(out[1], 1, MPI_CHAR, peer, 0, MPI_COMM_WORLD);
    }
}

/* Its second receive is answered only after the first waitall. */
static void two_waitalls(int first, int second)
{
    MPI_Request requests[2];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int tag = 0; tag < 2; tag++)
        MPI_Irecv(in[tag], COUNT, MPI_CHAR, previous, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Send(out[0], COUNT, MPI_CHAR, next, first, MPI_COMM_WORLD);
    MPI_Waitall(1, &requests[first], MPI_STATUSES_IGNORE);
    MPI_Send(out[1], COUNT, MPI_CHAR, next, second, MPI_COMM_WORLD);
    MPI_Waitall(1, &requests[second], MPI_STATUSES_IGNORE);
}

static void wait_some(void)
{
    MPI_Request requests[4];
    int indices[4], count = 0;
    start_exchange(requests);
    while (count != MPI_UNDEFINED)
        MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
}

/* The ends of the chain leave MPI_REQUEST_NULL in the array, while a receive stays pending. */
static void null_requests(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}, late;
    MPI_Irecv(in[1], 1, MPI_CHAR, (rank + size - 1) % size, 9, MPI_COMM_WORLD, &late);
    if (left != MPI_PROC_NULL)
        MPI_Irecv(in[0], COUNT, MPI_CHAR, left, 1, MPI_COMM_WORLD, &requests[0]);
    if (right != MPI_PROC_NULL)
        MPI_Isend(out[0], COUNT, MPI_CHAR, right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Send(out[1], 1, MPI_CHAR, (rank + 1) % size, 9, MPI_COMM_WORLD);
    MPI_Wait(&late, MPI_STATUS_IGNORE);
}

static void halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, 2 * rank / size, rank, &half);
    MPI_Barrier(half);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "null") == 0) {
            null_peers();
        } else if (strcmp(argv[1], "plain") == 0) {
            plain_partner();
        } else if (strcmp(argv[1], "oldest") == 0) {
            two_waitalls(0, 1);
        } else if (strcmp(argv[1], "newest") == 0) {
            two_waitalls(1, 0);
        } else if (strcmp(argv[1], "unused") == 0) {
            null_requests();
        } else if (strcmp(argv[1], "halves") == 0) {
            halves();
        } else if (strcmp(argv[1], "edges") == 0) {
            shift(right, left);
            shift(left, right);
        } else {
            left = (rank + size - 1) % size;
            right = (rank + 1) % size;
            wait_some();
        }
    }
    MPI_Finalize();
    return 0;
}
