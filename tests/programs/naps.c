/* Takes a known time. Usage: naps MICROSECONDS [WORD...]
 * The ranks share those microseconds, plus the number in the file deck-MICROSECONDS if there is one. A negative number
 * there is an exit status. Rank 0 adds a line to the file `started`, and prints the words. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size, extra = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        FILE *started = fopen("started", "a");
        fprintf(started, "%s %d %d\n", argv[1], getpid(), getppid());
        fclose(started);
        for (int i = 2; i < argc; i++)
            printf("[%s]", argv[i]);
    }

    char name[64];
    snprintf(name, sizeof name, "deck-%s", argv[1]);
    FILE *deck = fopen(name, "r");
    if (deck && fscanf(deck, "%d", &extra) == 1 && extra < 0)
        MPI_Abort(MPI_COMM_WORLD, -extra);
    usleep((atoi(argv[1]) + extra) / size);
    MPI_Finalize();
    return 0;
}
