/* Rank 0 prints the microseconds that one use of a file takes it. Each access is of 1 MB, unless it says otherwise. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 1000000 };

static char data[2 * BYTES];

/* Thousands of system calls, which take this machine milliseconds. */
static void write_scattered(MPI_File file)
{
    MPI_Datatype spread;
    MPI_Type_vector(BYTES / 20, 20, 40, MPI_BYTE, &spread);
    MPI_Type_commit(&spread);
    MPI_File_set_view(file, 0, MPI_BYTE, spread, "native", MPI_INFO_NULL);
    MPI_File_write(file, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Type_free(&spread);
}

static void use(MPI_File file, const char *way, int rank)
{
    MPI_Offset own = (MPI_Offset)rank * BYTES;
    MPI_Request request = MPI_REQUEST_NULL;
    if (strcmp(way, "write") == 0) {
        MPI_File_write_at(file, own, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "short-read") == 0) {
        MPI_File_read_at(file, BYTES / 2, data, 2 * BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "late") == 0) {
        usleep(rank * 5000);
        MPI_File_write_at_all(file, own, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "overlap") == 0) {
        MPI_File_iwrite_at_all(file, own, data, BYTES, MPI_BYTE, &request);
        usleep(5000);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    } else if (strcmp(way, "test") == 0) {
        MPI_File_iwrite_at(file, own, data, BYTES, MPI_BYTE, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "external32") == 0) {
        MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
        MPI_File_write(file, data, BYTES / 8, MPI_LONG, MPI_STATUS_IGNORE);
    } else if (strcmp(way, "scattered") == 0) {
        write_scattered(file);
    } else if (rank) { /* "watch": rank 0 waits until the file has grown */
        usleep(5000);
        MPI_File_write_at(file, BYTES, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    } else {
        for (MPI_Offset size = 0; size <= BYTES;)
            MPI_File_get_size(file, &size);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "times.data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_size(file, BYTES);
    double began = MPI_Wtime();
    use(file, argv[1], rank);
    double ended = MPI_Wtime();
    MPI_File_close(&file);
    MPI_Finalize();
    if (rank == 0)
        printf("%.3f\n", (ended - began) * 1e6);
    return 0;
}
