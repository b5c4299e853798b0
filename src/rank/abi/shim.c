/* The part of rank/mpi/core/abi.h that follows from an ABI's mpi.h. It is compiled once for each ABI. */
#include "rank/abi/shim.h"

const abi_limits_t abi_limits = {.object_name = MPI_MAX_OBJECT_NAME,
                                 .processor_name = MPI_MAX_PROCESSOR_NAME,
                                 .error_string = MPI_MAX_ERROR_STRING,
                                 .info_key = MPI_MAX_INFO_KEY,
                                 .info_value = MPI_MAX_INFO_VAL,
                                 .bsend_overhead = MPI_BSEND_OVERHEAD,
                                 .last_error_class = LAST_ERROR_CLASS,
                                 .last_error_code = MPI_ERR_LASTCODE};

#define CONSTANT(name) MPI_##name,
#define ERROR_CLASS(name, meaning) MPI_ERR_##name,
static const int constants[] = {ALL_CONSTANTS(CONSTANT) ERROR_CLASSES(ERROR_CLASS)};

int abi_constant(int number)
{
    return is_constant(number) ? constants[number - BEFORE_CONSTANTS - 1] : number;
}

#define CASE_KIND(kind, KIND, abi_t, null) \
    case HANDLE_##KIND: \
        return (unsigned)(uintptr_t)kind##_to_abi(handle);

unsigned abi_handle(handle_kind_t kind, handle_t handle)
{
    switch (kind) {
        HANDLE_KINDS(CASE_KIND)
    default:
        return 0;
    }
}
