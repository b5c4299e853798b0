/* Parallel HDF5. Each rank writes its columns of a matrix, once collectively in chunks and once independently, and then
 * reads rows back. `h5dump matrix.h5` shows the file. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 64, OWN_COLUMNS = 8 };

static int rank, ranks;

static hid_t checked(hid_t result)
{
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return result;
}

/* Reads or writes that part of the matrix. */
static void transfer(hid_t matrix, int writes, H5FD_mpio_xfer_t mode, const hsize_t *start, const hsize_t *sizes,
                     int *values)
{
    hid_t memory = H5Screate_simple(2, sizes, NULL), part = H5Dget_space(matrix), way = H5Pcreate(H5P_DATASET_XFER);
    checked(H5Sselect_hyperslab(part, H5S_SELECT_SET, start, NULL, sizes, NULL));
    checked(H5Pset_dxpl_mpio(way, mode));
    checked(writes ? H5Dwrite(matrix, H5T_NATIVE_INT, memory, part, way, values)
                   : H5Dread(matrix, H5T_NATIVE_INT, memory, part, way, values));
    H5Pclose(way);
    H5Sclose(part);
    H5Sclose(memory);
}

static void write_columns(hid_t file, const char *name, H5FD_mpio_xfer_t mode)
{
    int values[ROWS * OWN_COLUMNS];
    for (int i = 0; i < ROWS * OWN_COLUMNS; i++)
        values[i] = (i / OWN_COLUMNS * ranks + rank) * OWN_COLUMNS + i % OWN_COLUMNS;
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, (hsize_t)ranks * OWN_COLUMNS}, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    if (mode == H5FD_MPIO_COLLECTIVE)
        checked(H5Pset_chunk(layout, 2, (hsize_t[]){10, 5}));
    hid_t matrix = checked(H5Dcreate2(file, name, H5T_STD_I32LE, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    transfer(matrix, 1, mode, (hsize_t[]){0, (hsize_t)rank * OWN_COLUMNS}, (hsize_t[]){ROWS, OWN_COLUMNS}, values);
    checked(H5Dclose(matrix));
    H5Pclose(layout);
    H5Sclose(space);
}

/* Returns how many values are wrong. */
static int check_rows(hid_t file, const char *name)
{
    int rows = ROWS / ranks, count = rows * ranks * OWN_COLUMNS, wrong = 0, *values = calloc(count, sizeof *values);
    hid_t matrix = checked(H5Dopen2(file, name, H5P_DEFAULT));
    transfer(matrix, 0, H5FD_MPIO_COLLECTIVE, (hsize_t[]){(hsize_t)rank * rows, 0},
             (hsize_t[]){rows, (hsize_t)ranks * OWN_COLUMNS}, values);
    for (int i = 0; i < count; i++)
        wrong += values[i] != rank * count + i;
    checked(H5Dclose(matrix));
    free(values);
    return wrong;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = checked(H5Fcreate("matrix.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    write_columns(file, "collective", H5FD_MPIO_COLLECTIVE);
    write_columns(file, "independent", H5FD_MPIO_INDEPENDENT);
    checked(H5Fclose(file));

    file = checked(H5Fopen("matrix.h5", H5F_ACC_RDONLY, access));
    int wrong = check_rows(file, "collective") + check_rows(file, "independent");
    checked(H5Fclose(file));
    H5Pclose(access);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %d\n", wrong ? "wrong" : "ok", ranks);
    MPI_Finalize();
    return wrong != 0;
}
