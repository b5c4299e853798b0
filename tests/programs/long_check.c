/* Reads a window for long. Unoptimized, it counts far from the stack pointer, and its registers repeat. */
#include <mpi.h>
#include <stdio.h>

enum { WORDS = 1 << 16, ROUNDS = 400 };

static int word, rounds, wrong;

int main(int argc, char **argv)
{
    double *cells;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(WORDS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_lock_all(0, win);
    for (word = 0; word < WORDS; word++)
        cells[word] = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    for (rounds = 0; rounds < ROUNDS; rounds++)
        for (word = 0; word < WORDS; word++)
            wrong += cells[word] != 1;
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    puts(wrong ? "wrong" : "ok");
    return MPI_Finalize();
}
