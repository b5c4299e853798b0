/* What a program may ask about its surroundings. */
#include "rank/mpi/core/binding.h"

#include <stdio.h>
#include <string.h>

int impl_Abort(comm_handle_t comm, int code)
{
    (void)comm;
    char reason[64];
    snprintf(reason, sizeof reason, "the program aborted with error code %d", code);
    runtime_abort(code, reason);
}

double impl_Wtime(void)
{
    return runtime_seconds();
}

double impl_Wtick(void)
{
    return 1e-9;
}

int impl_Pcontrol(const int level)
{
    if (library->phase == PHASE_RUNNING) {
        command_t command = runtime_command(COMMAND_REGION);
        command.level = level;
        runtime_post(&command, NULL, NULL);
    }
    return SIM_SUCCESS;
}

int impl_Get_processor_name(char *name, int *length)
{
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(length);
    snprintf(name, abi_limits.processor_name, "%s", library->world->host_name);
    *length = (int)strlen(name);
    return SIM_SUCCESS;
}

/* No simulated host has a GPU. Libraries ask before they choose where to put their buffers. */
int impl_GPU_query_support(int gpu_type, int *is_supported)
{
    (void)gpu_type;
    REQUIRE_POINTER(is_supported);
    *is_supported = 0;
    return SIM_SUCCESS;
}

int impl_Query_cuda_support(void)
{
    return 0;
}
