#include "rank/mpi/core/binding.h"

#include "rank/mpi/core/errhandler.h"
#include "rank/runtime/runtime.h"

__attribute__((cold, noinline)) static _Noreturn void abort_not_running(call_t call)
{
    char text[MAX_ERROR_TEXT];
    const char *when = library->phase == PHASE_BEFORE_INIT ? "before MPI_Init" : "after MPI_Finalize";
    error_describe(fail(SIM_ERR_OTHER, "%s was called %s", call_name(call), when), text);
    runtime_abort(abi_constant(SIM_ERR_OTHER), text);
}

__attribute__((cold, noinline)) static void change_abi(const abi_t *abi)
{
    char text[MAX_ERROR_TEXT];
    if (library->phase == PHASE_BEFORE_INIT) {
        library->abi = abi;
        return;
    }
    error_describe(fail(SIM_ERR_OTHER, "one part of the program was built for %s, and another for %s",
                        library->abi->name, abi->name),
                   text);
    runtime_abort(abi_constant(SIM_ERR_OTHER), text);
}

void binding_use_abi(const abi_t *abi)
{
    if (library->abi != abi)
        change_abi(abi);
}

void binding_require_running(const abi_t *abi, call_t call)
{
    binding_use_abi(abi);
    if (library->phase != PHASE_RUNNING)
        abort_not_running(call);
}

int *binding_tool_users(void)
{
    return &library->tool_users;
}

int binding_refuse(const char *name, handle_t culprit, void *return_address)
{
    int code = fail(SIM_ERR_UNSUPPORTED_OPERATION, "rmasim does not implement %s", name);
    return errhandler_raise(CALL_NONE, culprit, code, return_address);
}
