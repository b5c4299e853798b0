/* MPI 5's standard ABI, for rank/abi/shim.h. */
#ifndef RMASIM_RANK_ABI_STANDARD_ABI_H
#define RMASIM_RANK_ABI_STANDARD_ABI_H

#include "config.h"
#include "rank/abi/core.h"
#include "rank/abi/standard/values.h"

#define ABI_NAME "the standard ABI"
#define ABI_PROFILE NULL
#define LIBRARY_VERSION PACKAGE_STRING ", with the standard ABI of MPI 5.0"
#define STANDARD_ABI_VERSION 1
#define STANDARD_ABI_SUBVERSION 0
#define LAST_ERROR_CLASS MPI_ERR_ABI
#define DUP_FUNCTION 1
#define ALL_PVAR_HANDLES 1

#define MPI_LB MPI_DATATYPE_NULL
#define MPI_UB MPI_DATATYPE_NULL
#define MPI_C_FLOAT16 MPI_DATATYPE_NULL
#define MPI_BFLOAT16 MPI_DATATYPE_NULL
#define MPI_ERRORS_THROW_EXCEPTIONS MPI_ERRHANDLER_NULL
#define MPI_COMM_TYPE_NEIGHBORHOOD MPI_COMM_TYPE_HW_UNGUIDED

typedef uintptr_t any_handle_t;

/* The standard keeps the numbers below 4096 for itself. These all fit an int. */
static inline uintptr_t created_handle(handle_kind_t kind, int index)
{
    return (uintptr_t)kind * MAX_OBJECT_ID + index;
}

static inline uintptr_t created_index(handle_kind_t kind, uintptr_t handle)
{
    return handle - created_handle(kind, 0);
}

static inline int handle_to_integer(handle_kind_t kind, uintptr_t handle)
{
    (void)kind;
    return (int)handle;
}

static inline uintptr_t handle_from_integer(handle_kind_t kind, int number)
{
    (void)kind;
    return (unsigned)number;
}

static inline bool abi_status_is_ignored(const void *status)
{
    return status == MPI_STATUS_IGNORE;
}

#include "rank/abi/plain_status.h"
#include "rank/abi/shim.h"

#endif
