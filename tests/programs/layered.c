/* Calls MPI through toolkit.c, on two ranks. Rank 0 waits 3 ms in `solve` and 2 ms in `check`, at the same MPI_Barrier.
 * With an argument, it receives from that rank instead, which never sends. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

void toolkit_sync(void);
void toolkit_sync_twice(void);
void toolkit_receive(int source);

static volatile int rank;

__attribute__((noinline)) static void solve(void)
{
    usleep(3000 * rank);
    toolkit_sync(); /* [solve] */
    (void)rank;
}

__attribute__((always_inline)) static inline void check(void)
{
    usleep(2000 * rank);
    toolkit_sync(); /* [check] */
}

int main(int argc, char **argv)
{
    int own;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    rank = own;
    if (argc > 1 && rank == 0)
        toolkit_receive((int)strtol(argv[1], NULL, 10)); /* [receive] */
    solve();
    check(); /* [main] */
    for (int i = 0; i < 3; i++)
        toolkit_sync_twice(); /* [twice] */
    MPI_Finalize();
    return 0;
}
