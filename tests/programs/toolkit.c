/* A library on top of MPI, for layered.c. Each function counts afterwards, so that it ends in no tail call. */
#include <mpi.h>

int toolkit_calls;

__attribute__((noinline)) static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* [meet] */
    toolkit_calls++;
}

void toolkit_sync(void)
{
    meet(); /* [toolkit_sync] */
    toolkit_calls++;
}

void toolkit_sync_twice(void)
{
    toolkit_sync();
    meet();
    toolkit_calls++;
}

void toolkit_receive(int source)
{
    MPI_Recv(&toolkit_calls, 1, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    toolkit_calls++;
}
