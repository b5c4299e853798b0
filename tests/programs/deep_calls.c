/* Makes cheap MPI calls from 50 frames down, which only libgcc's slow unwinder can pass. */
#include <mpi.h>

enum { DEPTH = 50, CALLS = 10000 };

__attribute__((noinline)) static void descend(int depth)
{
    /* DW_CFA_GNU_negative_offset_extended, for a register that no call preserves: no compiler writes that. */
    __asm__ volatile(".cfi_escape 0x2f, 0x01, 0x00" ::: "memory");
    if (depth)
        descend(depth - 1);
    else
        MPI_Barrier(MPI_COMM_SELF); /* [descend] */
    __asm__ volatile("" ::: "memory");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < CALLS; i++)
        descend(DEPTH); /* [main] */
    MPI_Finalize();
    return 0;
}
