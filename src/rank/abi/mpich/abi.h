/* MPICH's ABI, for rank/abi/shim.h. */
#ifndef RMASIM_RANK_ABI_MPICH_ABI_H
#define RMASIM_RANK_ABI_MPICH_ABI_H

#include "config.h"
#include "rank/abi/core.h"

#include <mpi.h>

#define ABI_NAME "MPICH"
#define ABI_PROFILE "mpich"
/* Programs such as mpi4py tell the ABI from how this text begins. */
#define LIBRARY_VERSION "MPICH Version:\t" MPICH_VERSION "\nSimulated by " PACKAGE_STRING "\n"
#define STANDARD_ABI_VERSION (-1)
#define STANDARD_ABI_SUBVERSION (-1)
#define LAST_ERROR_CLASS (MPICH_ERR_LAST_MPIX)
#define DUP_FUNCTION MPIR_Dup_fn
#define ALL_PVAR_HANDLES (-1)

#define MPI_C_FLOAT16 MPIX_C_FLOAT16
#define MPI_ERRORS_THROW_EXCEPTIONS MPIR_ERRORS_THROW_EXCEPTIONS

/* The values of version 5.0, whichever mpi.h this is. Before 4.2, a neighbourhood was 4. */
#undef MPI_COMM_TYPE_RESOURCE_GUIDED
#undef MPI_INTEGER16
#define MPI_COMM_TYPE_RESOURCE_GUIDED 4
#define MPI_COMM_TYPE_NEIGHBORHOOD 5
#define MPI_INTEGER16 0x4c001032
#define MPI_BFLOAT16 0x4c00024c
#ifndef MPI_BUFFER_AUTOMATIC
#define MPI_BUFFER_AUTOMATIC ((void *)-2)
#endif
#ifndef MPI_ERR_ERRHANDLER
#define MPI_ERR_ERRHANDLER 80
#endif
#ifndef MPI_ERR_ABI
#define MPI_ERR_ABI 81
#endif
#ifndef MPI_LOGICAL1
enum { MPI_LOGICAL1 = 0x4c000147, MPI_LOGICAL2 = 0x4c000248, MPI_LOGICAL4 = 0x4c000449 };
enum { MPI_LOGICAL8 = 0x4c00084a, MPI_LOGICAL16 = 0x4c00104b };
#endif
#ifndef MPI_REAL2
enum { MPI_REAL2 = 0x4c000226, MPI_COMPLEX4 = 0x4c00042e };
#endif

typedef int any_handle_t;

/* A handle is an int:   31-30: 1 if predefined, 2 if created, 0 if null     29-26: the kind     25-0: the index
 * MPI_File is a pointer type that holds such a number. */
static inline uintptr_t created_handle(handle_kind_t kind, int index)
{
    static const uint8_t kinds[HANDLE_KIND_COUNT] = {
        [HANDLE_COMM] = 1,     [HANDLE_GROUP] = 2,    [HANDLE_TYPE] = 3,   [HANDLE_ERRHANDLER] = 5,
        [HANDLE_OP] = 6,       [HANDLE_INFO] = 7,     [HANDLE_WINDOW] = 8, [HANDLE_KEYVAL] = 9,
        [HANDLE_REQUEST] = 11, [HANDLE_MESSAGE] = 12, [HANDLE_FILE] = 4,   [HANDLE_SESSION] = 14};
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

static inline bool abi_status_is_ignored(const void *status)
{
    return status == MPI_STATUS_IGNORE || status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE ||
           status == MPI_F08_STATUS_IGNORE || status == MPI_F08_STATUSES_IGNORE;
}

static inline int handle_to_integer(handle_kind_t kind, uintptr_t handle)
{
    (void)kind;
    return (int)handle;
}

static inline uintptr_t handle_from_integer(handle_kind_t kind, int number)
{
    (void)kind;
    return (uint32_t)number;
}

/* These also take Fortran's predefined keys. */
int own_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag);
int own_Win_get_attr(MPI_Win win, int key, void *value, int *flag);

#include "rank/abi/shim.h"

#endif
