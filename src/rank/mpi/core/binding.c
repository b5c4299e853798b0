#include "rank/mpi/core/binding.h"

#include "rank/mpi/core/errhandler.h"
#include "rank/runtime/runtime.h"

phase_t binding_phase;

void binding_abort_not_running(call_t call)
{
    char text[MPI_MAX_ERROR_STRING];
    const char *when = binding_phase == PHASE_BEFORE_INIT ? "before MPI_Init" : "after MPI_Finalize";
    error_describe(fail(MPI_ERR_OTHER, "%s was called %s", call_name(call), when), text);
    runtime_abort(MPI_ERR_OTHER, text);
}

int binding_refuse(const char *name, handle_kind_t kind, int handle, void *return_address)
{
    int code = fail(MPI_ERR_UNSUPPORTED_OPERATION, "rmasim does not implement %s", name);
    return errhandler_raise(CALL_NONE, kind, handle, code, return_address);
}
