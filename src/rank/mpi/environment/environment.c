/* Starting and ending MPI, and what a program may ask about its surroundings. */
#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/environment/imports.h"
#include "rank/mpi/p2p/request.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
int impl_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc;
    (void)argv;
    if (library->phase != PHASE_BEFORE_INIT)
        return fail(SIM_ERR_OTHER, "MPI can be initialized only once");
    if (required < SIM_THREAD_SINGLE || required > SIM_THREAD_MULTIPLE)
        return fail(SIM_ERR_ARG, "%d is not a thread level", required);
    library->world = runtime_open(request_deliver);
    comm_open_world();
    abi_open();
    if (library->world->rank == 0)
        imports_check();
    library->thread_level = required;
    if (required == SIM_THREAD_MULTIPLE)
        runtime_allow_threads();
    library->main_thread = pthread_self();
    library->phase = PHASE_RUNNING;
    if (provided)
        *provided = library->thread_level;
    return SIM_SUCCESS;
}

int impl_Init(int *argc, char ***argv)
{
    return impl_Init_thread(argc, argv, SIM_THREAD_SINGLE, NULL);
}

int impl_Finalize(void)
{
    /* Libraries clean up in these callbacks, and may still communicate. */
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, SIM_COMM_SELF)));
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, SIM_COMM_WORLD)));
    runtime_close();
    library->phase = PHASE_FINALIZED;
    return SIM_SUCCESS;
}

int impl_Abort(comm_handle_t comm, int code)
{
    (void)comm;
    char reason[64];
    snprintf(reason, sizeof reason, "the program aborted with error code %d", code);
    runtime_abort(code, reason);
}

int impl_Initialized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = library->phase != PHASE_BEFORE_INIT;
    return SIM_SUCCESS;
}

int impl_Finalized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = library->phase == PHASE_FINALIZED;
    return SIM_SUCCESS;
}

int impl_Query_thread(int *provided)
{
    REQUIRE_POINTER(provided);
    *provided = library->thread_level;
    return SIM_SUCCESS;
}

int impl_Is_thread_main(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = pthread_equal(pthread_self(), library->main_thread) != 0;
    return SIM_SUCCESS;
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
