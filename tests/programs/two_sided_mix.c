/* Every message and collective call that SMPI's time-independent traces can hold, on MPI_COMM_WORLD. */
#include <mpi.h>

enum { MOST_RANKS = 16, COUNT = 100 };

int main(int argc, char **argv)
{
    static double out[MOST_RANKS * COUNT], in[MOST_RANKS * COUNT];
    const MPI_Comm world = MPI_COMM_WORLD;
    int rank, size, done = 0, counts[MOST_RANKS] = {0}, own[MOST_RANKS], offsets[MOST_RANKS];
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < size; i++) {
        counts[i] = 10 * (i + 1);
        own[i] = 10 * (rank + 1);
        offsets[i] = i * COUNT;
    }

    MPI_Irecv(in, COUNT, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &requests[0]);
    MPI_Send(out, COUNT, MPI_DOUBLE, next, 1, world);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Irecv(in, COUNT, MPI_INT, previous, 2, world, &requests[0]);
    MPI_Issend(out, COUNT, MPI_INT, next, 2, world, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Irecv(in, COUNT, MPI_CHAR, previous, 3, world, &requests[0]);
    MPI_Ssend(out, COUNT, MPI_CHAR, next, 3, world);
    while (!done)
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Isend(out, COUNT, MPI_FLOAT, next, 4, world, &requests[0]);
    MPI_Recv(in, COUNT, MPI_FLOAT, MPI_ANY_SOURCE, 4, world, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, COUNT, MPI_DOUBLE, next, 5, in, COUNT, MPI_DOUBLE, previous, 5, world, MPI_STATUS_IGNORE);

    MPI_Barrier(world);
    MPI_Bcast(out, COUNT, MPI_DOUBLE, 1, world);
    MPI_Reduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, 1, world);
    MPI_Allreduce(out, in, COUNT, MPI_DOUBLE, MPI_SUM, world);
    MPI_Scan(out, in, COUNT, MPI_DOUBLE, MPI_SUM, world);
    MPI_Exscan(out, in, COUNT, MPI_DOUBLE, MPI_SUM, world);
    MPI_Gather(out, COUNT, MPI_DOUBLE, in, rank == 1 ? COUNT : 0, MPI_DOUBLE, 1, world);
    MPI_Scatter(out, rank == 1 ? COUNT : 0, MPI_DOUBLE, in, COUNT, MPI_DOUBLE, 1, world);
    MPI_Allgather(out, COUNT, MPI_DOUBLE, in, COUNT, MPI_DOUBLE, world);
    MPI_Alltoall(out, COUNT, MPI_DOUBLE, in, COUNT, MPI_DOUBLE, world);
    MPI_Gatherv(out, counts[rank], MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE, 1, world);
    MPI_Scatterv(out, counts, offsets, MPI_DOUBLE, in, counts[rank], MPI_DOUBLE, 1, world);
    MPI_Allgatherv(out, counts[rank], MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE, world);
    MPI_Alltoallv(out, counts, offsets, MPI_DOUBLE, in, own, offsets, MPI_DOUBLE, world);
    MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, world);
    MPI_Reduce_scatter_block(out, in, COUNT, MPI_DOUBLE, MPI_SUM, world);
    MPI_Ibcast(out, COUNT, MPI_DOUBLE, 0, world, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
