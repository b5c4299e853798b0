/* Spends its time on small gets through ARMCI, or with GLOBAL_ARRAYS through that library. */
#include <armci.h>
#include <mpi.h>
#include <stdlib.h>
#ifdef GLOBAL_ARRAYS
#include <ga.h>
#endif

enum { GETS = 500 };

static int rank, size;

#ifdef GLOBAL_ARRAYS
static void gather_values(void)
{
    GA_Initialize();
    int array = NGA_Create(C_DBL, 1, &size, "values", NULL), next = (rank + 1) % size;
    double value;
    GA_Zero(array);
    for (int i = 0; i < GETS; i++)
        NGA_Get(array, &next, &next, &value, NULL); /* [global arrays] */
    GA_Terminate();
}
#else
static void gather_values(void)
{
    ARMCI_Init();
    void **segments = calloc(size, sizeof *segments);
    int next = (rank + 1) % size;
    double value;
    ARMCI_Malloc(segments, sizeof value);
    ARMCI_Get(segments[next], &value, sizeof value, next);
    for (int i = 0; i < GETS; i++)
        ARMCI_Get(segments[next], &value, sizeof value, next); /* [armci] */
    ARMCI_Free(segments[rank]);
    free(segments);
    ARMCI_Finalize();
}
#endif

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gather_values();
    MPI_Finalize();
    return 0;
}
