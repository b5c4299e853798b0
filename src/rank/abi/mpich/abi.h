/* MPICH's ABI, for rank/abi/shim.h. */
#ifndef RMASIM_RANK_ABI_MPICH_ABI_H
#define RMASIM_RANK_ABI_MPICH_ABI_H

#include "rank/mpi/core/api.h"

#include <mpi.h>

#define MPI_C_FLOAT16 MPIX_C_FLOAT16
#define MPI_COMM_TYPE_NEIGHBORHOOD MPIX_COMM_TYPE_NEIGHBORHOOD
#define MPI_ERRORS_THROW_EXCEPTIONS MPIR_ERRORS_THROW_EXCEPTIONS
#define LAST_ERROR_CLASS (MPICH_ERR_LAST_MPIX)

/* A handle is an int:   31-30: 1 if predefined, 2 if created, 0 if null     29-26: the kind     25-0: the index
 * MPI_File is a pointer type that holds such a number. */
static inline uintptr_t created_handle(handle_kind_t kind, int index)
{
    static const uint8_t kinds[HANDLE_KIND_COUNT] = {
        [HANDLE_COMM] = 1,     [HANDLE_GROUP] = 2,    [HANDLE_TYPE] = 3,   [HANDLE_ERRHANDLER] = 5,
        [HANDLE_OP] = 6,       [HANDLE_INFO] = 7,     [HANDLE_WINDOW] = 8, [HANDLE_KEYVAL] = 9,
        [HANDLE_REQUEST] = 11, [HANDLE_MESSAGE] = 12, [HANDLE_FILE] = 4};
    /* Predefined pairs, such as MPI_FLOAT_INT, have the first handles of created types. */
    enum { CREATED_PAIRS = 5 };
    return (2U << 30 | kinds[kind] << 26) + (kind == HANDLE_TYPE ? CREATED_PAIRS : 0) + index;
}

/* MAX_OBJECT_ID or more for any other handle. */
static inline uintptr_t created_index(handle_kind_t kind, uintptr_t handle)
{
    return (uint32_t)(handle - created_handle(kind, 0));
}

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    return (int64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 | (uint32_t)status->count_lo;
}

static inline bool abi_status_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

static inline void abi_status_set_count(MPI_Status *status, int64_t bytes, bool cancelled)
{
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)((uint32_t)(bytes >> 32) << 1 | cancelled);
}

int own_Get_version(int *version, int *subversion);
int own_Get_library_version(char *version, int *length);

int own_Status_c2f(const MPI_Status *from, MPI_Fint *to);
int own_Status_f2c(const MPI_Fint *from, MPI_Status *to);
int own_Status_c2f08(const MPI_Status *from, MPI_F08_status *to);
int own_Status_f082c(const MPI_F08_status *from, MPI_Status *to);
int own_Status_f2f08(const MPI_Fint *from, MPI_F08_status *to);
int own_Status_f082f(const MPI_F08_status *from, MPI_Fint *to);
MPI_File own_File_f2c(MPI_Fint file);
MPI_Fint own_File_c2f(MPI_File file);

/* These also take Fortran's predefined keys. */
int own_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag);
int own_Win_get_attr(MPI_Win win, int key, void *value, int *flag);

#endif
