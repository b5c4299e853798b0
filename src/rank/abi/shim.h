/* A shim gives the library one MPI's ABI. It is the functions that bindings.awk writes, shim.c, and that ABI's folder.
 * These are its conversions: KIND_to_core makes the library's value from the program's, and KIND_to_abi the reverse.
 *
 * They are the same for every ABI, and go by the names in its mpi.h. The rest comes from the folder's abi.h:
 *
 *   - the MPI_ names of rank/mpi/core/api.h that its mpi.h spells otherwise or lacks: a handle that it lacks is null;
 *   - LAST_ERROR_CLASS;
 *   - created_handle and created_index, between the program's handle and an index;
 *   - abi_status_bytes, abi_status_cancelled and abi_status_set_count, for the private fields of a status;
 *   - own_X, for each function X that it implements itself, on the program's arguments.
 *
 * The folder also defines abi_open, and the calls of the program's functions in rank/mpi/core/abi.h. */
#ifndef RMASIM_RANK_ABI_SHIM_H
#define RMASIM_RANK_ABI_SHIM_H

#include "command/assertions.h"
#include "command/command.h"
#include "rank/mpi/core/abi.h"

#include <limits.h>

#define EXPORT __attribute__((visibility("default")))

/* The Makefile names the folder. */
#include ABI_HEADER

/* What a call's result is until the call sets it. */
#define HANDLE_UNSET UINT64_MAX

/* clang-format off */
#define IF_ABI_RETURN_CORE(name) if (value == MPI_##name) return SIM_##name;
#define CASE_CORE_RETURN_ABI(name) case SIM_##name: return MPI_##name;
/* clang-format on */

#define HANDLE_CONVERSIONS(kind, KIND, abi_t, null) \
    static inline handle_t kind##_to_core(abi_t value) \
    { \
        uintptr_t index = created_index(HANDLE_##KIND, (uintptr_t)value); \
        if (index < MAX_OBJECT_ID) \
            return HANDLE(HANDLE_CREATED, HANDLE_##KIND, index); \
        if (value == (null)) \
            return HANDLE_NULL; \
        PREDEFINED_##KIND##S(IF_ABI_RETURN_CORE); \
        return HANDLE(HANDLE_INVALID, HANDLE_##KIND, (uintptr_t)value); \
    } \
    static inline abi_t kind##_to_abi(handle_t handle) \
    { \
        if (handle_origin(handle) == HANDLE_CREATED) \
            return (abi_t)created_handle(HANDLE_##KIND, handle_index(handle)); \
        switch (handle) { \
            PREDEFINED_##KIND##S(CASE_CORE_RETURN_ABI); \
        case HANDLE_NULL: \
            return null; \
        default: \
            return (abi_t)(intptr_t)handle_index(handle); \
        } \
    }

#define HANDLE_KINDS(X) \
    X(comm, COMM, MPI_Comm, MPI_COMM_NULL) \
    X(group, GROUP, MPI_Group, MPI_GROUP_NULL) \
    X(type, TYPE, MPI_Datatype, MPI_DATATYPE_NULL) \
    X(op, OP, MPI_Op, MPI_OP_NULL) \
    X(info, INFO, MPI_Info, MPI_INFO_NULL) \
    X(window, WINDOW, MPI_Win, MPI_WIN_NULL) \
    X(request, REQUEST, MPI_Request, MPI_REQUEST_NULL) \
    X(message, MESSAGE, MPI_Message, MPI_MESSAGE_NULL) \
    X(errhandler, ERRHANDLER, MPI_Errhandler, MPI_ERRHANDLER_NULL) \
    X(file, FILE, MPI_File, MPI_FILE_NULL) \
    X(keyval, KEYVAL, int, MPI_KEYVAL_INVALID)

HANDLE_KINDS(HANDLE_CONVERSIONS)

/* A number that happens to be one of the library's constants must not pass for it. abi_constant is the way back. */
#define CONSTANT_CONVERSION(set, SET) \
    static inline int set##_to_core(int value) \
    { \
        SET##_CONSTANTS(IF_ABI_RETURN_CORE); \
        return is_constant(value) ? INT_MIN : value; \
    }

CONSTANT_CONVERSION(number, NUMBER)
CONSTANT_CONVERSION(rank, RANK)
CONSTANT_CONVERSION(tag, TAG)
CONSTANT_CONVERSION(thread_level, THREAD_LEVEL)
CONSTANT_CONVERSION(split_type, SPLIT_TYPE)
CONSTANT_CONVERSION(lock_type, LOCK_TYPE)
CONSTANT_CONVERSION(order, ORDER)
CONSTANT_CONVERSION(distribution, DISTRIBUTION)
CONSTANT_CONVERSION(darg, DARG)
CONSTANT_CONVERSION(typeclass, TYPECLASS)
CONSTANT_CONVERSION(whence, WHENCE)

#define ACCESS_MODE_IS_SET(name) .name = (modes & MPI_MODE_##name) != 0,
#define ACCESS_MODE_BIT(name) | MPI_MODE_##name

static inline amode_t amode_to_core(int modes)
{
    return (amode_t){ACCESS_MODES(ACCESS_MODE_IS_SET).has_other_bits = modes & ~(0 ACCESS_MODES(ACCESS_MODE_BIT)),
                     .given = modes};
}

static inline int64_t displacement_to_core(MPI_Offset displacement)
{
    return displacement == MPI_DISPLACEMENT_CURRENT ? SIM_DISPLACEMENT_CURRENT : displacement;
}

static inline assertions_t assertions_to_core(int modes)
{
    assertion_modes_t values = ASSERTION_MODES(MPI_MODE_);
    return (assertions_t){assertions_from_modes(values, modes), assertions_are_known(values, modes) ? 0 : modes};
}

static inline void *buffer_to_core(const void *buffer)
{
    if (buffer == MPI_IN_PLACE)
        return SIM_IN_PLACE;
    return buffer == MPI_BOTTOM ? NULL : (void *)buffer;
}

static inline int *weights_to_core(const int *weights)
{
    if (weights == MPI_UNWEIGHTED)
        return SIM_UNWEIGHTED;
    return weights == MPI_WEIGHTS_EMPTY ? SIM_WEIGHTS_EMPTY : (int *)weights;
}

static inline status_t status_to_core(const MPI_Status *status)
{
    return (status_t){.source = rank_to_core(status->MPI_SOURCE),
                      .tag = tag_to_core(status->MPI_TAG),
                      .error = status->MPI_ERROR,
                      .bytes = abi_status_bytes(status),
                      .cancelled = abi_status_cancelled(status)};
}

/* Sets only the parts that were written. */
static inline void status_to_abi(const status_t *own, MPI_Status *status)
{
    if (own->written & STATUS_ENVELOPE) {
        status->MPI_SOURCE = abi_constant(own->source);
        status->MPI_TAG = abi_constant(own->tag);
    }
    if (own->written & STATUS_COUNT)
        abi_status_set_count(status, own->bytes, own->cancelled);
    if (own->written & STATUS_ERROR)
        status->MPI_ERROR = own->error;
}

#endif
