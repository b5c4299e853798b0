/* Rank 1 gets the same MiB from rank 0 a thousand times in one epoch. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 1 << 20, GETS = 1000 };

int main(int argc, char **argv)
{
    static char exposed[BYTES], got[BYTES];
    int rank;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(exposed, 1 + rank, BYTES);
    MPI_Win_create(exposed, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    for (int i = 0; rank == 1 && i < GETS; i++)
        MPI_Get(got, BYTES, MPI_CHAR, 0, 0, BYTES, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    memset(exposed, 0, BYTES);
    if (rank == 1)
        puts(got[0] == 1 && got[BYTES - 1] == 1 ? "ok" : "wrong");
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
