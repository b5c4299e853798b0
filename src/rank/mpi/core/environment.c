/* Starting and ending MPI, and what a program may ask about its surroundings. */
#include "config.h"
#include "rank/abi/mpich/languages.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/comm.h"
#include "rank/mpi/p2p/request.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static int thread_level;
static pthread_t main_thread;

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
int impl_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc;
    (void)argv;
    if (binding_phase != PHASE_BEFORE_INIT)
        return fail(MPI_ERR_OTHER, "MPI can be initialized only once");
    if (required < MPI_THREAD_SINGLE || required > MPI_THREAD_MULTIPLE)
        return fail(MPI_ERR_ARG, "%d is not a thread level", required);
    comm_open_world(runtime_open(request_deliver));
    languages_open();
    thread_level = required < MPI_THREAD_SERIALIZED ? required : MPI_THREAD_SERIALIZED;
    main_thread = pthread_self();
    binding_phase = PHASE_RUNNING;
    if (provided)
        *provided = thread_level;
    return MPI_SUCCESS;
}

int impl_Init(int *argc, char ***argv)
{
    return impl_Init_thread(argc, argv, MPI_THREAD_SINGLE, NULL);
}

int impl_Finalize(void)
{
    /* Libraries clean up in these callbacks, and may still communicate. */
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, MPI_COMM_SELF)));
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, MPI_COMM_WORLD)));
    runtime_close();
    binding_phase = PHASE_FINALIZED;
    return MPI_SUCCESS;
}

int impl_Abort(MPI_Comm comm, int code)
{
    (void)comm;
    char reason[64];
    snprintf(reason, sizeof reason, "the program aborted with error code %d", code);
    runtime_abort(code, reason);
}

int impl_Initialized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = binding_phase != PHASE_BEFORE_INIT;
    return MPI_SUCCESS;
}

int impl_Finalized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = binding_phase == PHASE_FINALIZED;
    return MPI_SUCCESS;
}

int impl_Query_thread(int *provided)
{
    REQUIRE_POINTER(provided);
    *provided = thread_level;
    return MPI_SUCCESS;
}

int impl_Is_thread_main(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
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
    if (binding_phase == PHASE_RUNNING) {
        command_t command = runtime_command(COMMAND_REGION);
        command.level = level;
        runtime_post(&command, NULL, NULL);
    }
    return MPI_SUCCESS;
}

int impl_Get_version(int *version, int *subversion)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(subversion);
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int impl_Get_library_version(char *version, int *length)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(length);
    /* Programs such as mpi4py tell the ABI from how this text begins. */
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "MPICH Version:\t%s\nSimulated by %s\n", MPICH_VERSION,
                       PACKAGE_STRING);
    return MPI_SUCCESS;
}

int impl_Get_processor_name(char *name, int *length)
{
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(length);
    snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", comm_world_facts()->host_name);
    *length = (int)strlen(name);
    return MPI_SUCCESS;
}

/* No simulated host has a GPU. Libraries ask before they choose where to put their buffers. */
int impl_GPU_query_support(int gpu_type, int *is_supported)
{
    (void)gpu_type;
    REQUIRE_POINTER(is_supported);
    *is_supported = 0;
    return MPI_SUCCESS;
}

int impl_Query_cuda_support(void)
{
    return 0;
}
