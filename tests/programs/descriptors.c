/* Rank 0 is careless with a descriptor, whose number rank 1 may get next. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, descriptor = -1;
    char memory[8] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        descriptor = open("/dev/null", O_WRONLY);
        fflush(fdopen(descriptor, "w"));
        close(descriptor);
    }
    if (rank == 2)
        getchar();
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = rank == 1 ? fopen("/dev/null", "w") : NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        close(descriptor);
    MPI_Finalize();
    if (file) {
        FILE *text = fmemopen(memory, sizeof memory, "w");
        fputs("text", text);
        fflush(NULL);
        fputs("result", file);
        printf("%d %s %d %s\n", rank, fclose(file) == 0 ? "kept" : "lost", feof(stdin), memory);
        fclose(text);
    }
    return 0;
}
