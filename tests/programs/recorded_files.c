/* A call of each kind on a file. Rank 0 comes late, so that the others wait inside MPI-IO. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, values[4] = {0};
    MPI_File file;
    MPI_Offset offset;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        usleep(300000);
    MPI_File_open(MPI_COMM_WORLD, "a file", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_set_size(file, 64);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 4 + 2 * rank, values, 2, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_File_write_shared(file, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    MPI_File_read_ordered(file, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all_begin(file, values, 4, MPI_INT);
    MPI_File_read_all_end(file, values, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 15, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &offset);
    MPI_File_close(&file);
    MPI_File_delete("absent", MPI_INFO_NULL);
    MPI_Finalize();
    return 0;
}
