/* Starting and ending MPI. The rank runs from its first MPI_Init or MPI_Session_init. Without sessions it ends in
 * MPI_Finalize. With them it ends as the program exits, since one session may follow another. */
#include "rank/mpi/environment/lifetime.h"

#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/environment/imports.h"
#include "rank/mpi/p2p/request.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct lifetime {
    phase_t world; /* by MPI_Init and MPI_Finalize alone */
    int thread_level;
    pthread_t main_thread;
    int sessions;
    bool awaits_exit;
} lifetime_t;

/* Sessions have no MPI_COMM_WORLD. */
static void set_world_phase(phase_t phase)
{
    LIBRARY_PART(lifetime)->world = phase;
    ((object_t *)handle_find(HANDLE_COMM, SIM_COMM_WORLD))->freed = phase != PHASE_RUNNING;
    ((object_t *)handle_find(HANDLE_COMM, SIM_COMM_SELF))->freed = phase != PHASE_RUNNING;
}

static void start(int thread_level)
{
    if (library->phase == PHASE_BEFORE_INIT) {
        library->world = runtime_open(request_deliver);
        comm_open_world();
        abi_open();
        if (library->world->rank == 0)
            imports_check();
        set_world_phase(PHASE_BEFORE_INIT);
        library->lifetime->main_thread = pthread_self();
        library->phase = PHASE_RUNNING;
    }
    if (thread_level == SIM_THREAD_MULTIPLE)
        runtime_allow_threads();
}

static void end_if_unused(void)
{
    const lifetime_t *lifetime = library->lifetime;
    if (lifetime->awaits_exit || lifetime->sessions > 0 || lifetime->world == PHASE_RUNNING)
        return;
    runtime_close();
    library->phase = PHASE_FINALIZED;
}

/* A handler that runs after this one may still end the last session. */
static void at_exit(void)
{
    library->lifetime->awaits_exit = false;
    if (runtime_is_forked())
        return;
    runtime_enter(CALL_Session_finalize, NULL);
    end_if_unused();
    runtime_leave();
}

int lifetime_add_session(int thread_level)
{
    if (library->phase == PHASE_FINALIZED)
        return fail(SIM_ERR_UNSUPPORTED_OPERATION, "under rmasim the first session must begin before MPI_Finalize");
    start(thread_level);
    if (!library->lifetime->awaits_exit)
        library->lifetime->awaits_exit = atexit(at_exit) == 0;
    library->lifetime->sessions++;
    return SIM_SUCCESS;
}

void lifetime_drop_session(void)
{
    library->lifetime->sessions--;
    end_if_unused();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
int impl_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc;
    (void)argv;
    lifetime_t *lifetime = LIBRARY_PART(lifetime);
    if (lifetime->world != PHASE_BEFORE_INIT || library->phase == PHASE_FINALIZED)
        return fail(SIM_ERR_OTHER, "MPI can be initialized only once");
    if (required < SIM_THREAD_SINGLE || required > SIM_THREAD_MULTIPLE)
        return fail(SIM_ERR_ARG, "%d is not a thread level", required);
    start(required);
    set_world_phase(PHASE_RUNNING);
    lifetime->thread_level = required;
    lifetime->main_thread = pthread_self();
    if (provided)
        *provided = required;
    return SIM_SUCCESS;
}

int impl_Init(int *argc, char ***argv)
{
    return impl_Init_thread(argc, argv, SIM_THREAD_SINGLE, NULL);
}

int impl_Finalize(void)
{
    if (library->lifetime->world != PHASE_RUNNING)
        return fail(SIM_ERR_OTHER, "there is no MPI_Init for it to end");
    /* Libraries clean up in these callbacks, and may still communicate. */
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, SIM_COMM_SELF)));
    TRY(attributes_delete_all(handle_find(HANDLE_COMM, SIM_COMM_WORLD)));
    set_world_phase(PHASE_FINALIZED);
    end_if_unused();
    return SIM_SUCCESS;
}

int impl_Initialized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = LIBRARY_PART(lifetime)->world != PHASE_BEFORE_INIT;
    return SIM_SUCCESS;
}

int impl_Finalized(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = LIBRARY_PART(lifetime)->world == PHASE_FINALIZED;
    return SIM_SUCCESS;
}

int impl_Query_thread(int *provided)
{
    REQUIRE_POINTER(provided);
    *provided = library->lifetime->world == PHASE_BEFORE_INIT ? SIM_THREAD_MULTIPLE : library->lifetime->thread_level;
    return SIM_SUCCESS;
}

int impl_Is_thread_main(int *flag)
{
    REQUIRE_POINTER(flag);
    *flag = pthread_equal(pthread_self(), library->lifetime->main_thread) != 0;
    return SIM_SUCCESS;
}
