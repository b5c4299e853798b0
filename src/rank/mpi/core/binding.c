#include "rank/mpi/core/binding.h"

#include "rank/mpi/core/errhandler.h"
#include "rank/runtime/runtime.h"

void binding_abort_not_running(call_t call)
{
    char text[MAX_ERROR_TEXT];
    const char *when = library->phase == PHASE_BEFORE_INIT ? "before MPI_Init" : "after MPI_Finalize";
    error_describe(fail(SIM_ERR_OTHER, "%s was called %s", call_name(call), when), text);
    runtime_abort(abi_constant(SIM_ERR_OTHER), text);
}

int binding_refuse(const char *name, handle_t culprit, void *return_address)
{
    int code = fail(SIM_ERR_UNSUPPORTED_OPERATION, "rmasim does not implement %s", name);
    return errhandler_raise(CALL_NONE, culprit, code, return_address);
}
