/* Creating and freeing windows, and asking about them. */
#include "rank/mpi/rma/window.h"

#include "base/prefetch.h"
#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/rma/epoch.h"
#include "rank/runtime/heap.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    int attribute;
    const char *constructor;
} flavors[] = {[WINDOW_CREATE] = {SIM_WIN_FLAVOR_CREATE, "MPI_Win_create"},
               [WINDOW_ALLOCATE] = {SIM_WIN_FLAVOR_ALLOCATE, "MPI_Win_allocate"},
               [WINDOW_SHARED] = {SIM_WIN_FLAVOR_SHARED, "MPI_Win_allocate_shared"},
               [WINDOW_DYNAMIC] = {SIM_WIN_FLAVOR_DYNAMIC, "MPI_Win_create_dynamic"}};

const reply_t *window_ask(const window_t *window, const command_t *command)
{
    const reply_t *reply = runtime_ask(command, NULL, NULL);
    prefetch(window, sizeof *window);
    prefetch(library, sizeof *library);
    prefetch(library->handles[HANDLE_WINDOW].slots, 1);
    prefetch(window->group, 1);
    prefetch(window->last_type, sizeof(datatype_t));
    prefetch(window->targets.slots, 1);
    for (int kind = 0; kind < OWES_KINDS; kind++)
        prefetch(window->outstanding.owing[kind].slots, 1);
    return reply;
}

int window_check_rank(const window_t *window, int rank)
{
    if ((rank >= 0 && rank < window->group->size) || rank == SIM_PROC_NULL)
        return SIM_SUCCESS;
    return fail(SIM_ERR_RANK, "there is no rank %d in a window of %d ranks", abi_constant(rank), window->group->size);
}

int window_check_flavor(const window_t *window, window_flavor_t flavor)
{
    if (window->flavor == flavor)
        return SIM_SUCCESS;
    return fail(SIM_ERR_RMA_FLAVOR, "the window is from %s, not from %s", flavors[window->flavor].constructor,
                flavors[flavor].constructor);
}

static int check_one_host(const group_t *group)
{
    for (int rank = 0; rank < group->size; rank++) {
        if (!runtime_shares_host(group_world_rank(group, rank)))
            return fail(SIM_ERR_RMA_SHARED,
                        "rank %d of the communicator is on another host; split it with MPI_Comm_split_type first",
                        rank);
    }
    return SIM_SUCCESS;
}

void window_note(const window_t *window)
{
    notes_add((note_t){NOTE_WINDOW, window->hints.unordered, .key = handle_index(window->object.handle),
                       .address = (uintptr_t)window->memory, .bytes = window->memory_span.bytes});
}

/* The memory of a window that the rank can load from and store to, besides what is attached. */
static void visit_memory(const window_t *window, void (*visit)(uintptr_t address, int64_t bytes))
{
    if (window->memory)
        visit((uintptr_t)window->memory, window->memory_span.bytes);
    else if (window->base)
        visit(window->base, window->own.bytes);
}

static void destroy(window_t *window)
{
    visit_memory(window, notes_conceal);
    free(window->pending);
    if (window->memory)
        runtime_unmap(window->memory, window->memory_span, true);
    if (window->parts)
        runtime_unmap((void *)window->parts, window->parts_span, false);
    window_drop_attached(window);
    peer_set_destroy(&window->targets);
    peer_set_destroy(&window->strays);
    outstanding_destroy(&window->outstanding);
    free(window->staged.results);
    group_release(window->group);
    object_destroy(&window->object);
    free(window);
}

/* The other ranks have their window by now, so a failure cannot be undone. */
static void *map_or_abort(shared_span_t span, bool writable)
{
    if (!span.bytes)
        return NULL;
    void *address = runtime_map(span, writable);
    if (!address)
        runtime_abort(abi_constant(SIM_ERR_NO_MEM), "MPI_ERR_NO_MEM: cannot map the window's memory");
    return address;
}

static void *shared_base(const window_t *window, int rank)
{
    return window->memory ? window->memory + window_part(window, rank).offset : NULL;
}

/* `base_p` gives the base under WINDOW_CREATE, and gets it when the engine allocates. */
static int create(window_flavor_t flavor, void **base_p, int64_t size, int64_t unit, info_handle_t info,
                  comm_handle_t handle, window_handle_t *win)
{
    comm_t *comm;
    TRY(comm_get_intra(handle, &comm));
    TRY(info_check(info));
    REQUIRE_POINTER(win);
    if (size < 0)
        return fail(SIM_ERR_SIZE, "the size is negative: %ld", size);
    if (unit <= 0)
        return fail(SIM_ERR_DISP, "the displacement unit is not positive: %ld", unit);
    if (flavor == WINDOW_CREATE && size > 0 && !*base_p)
        return fail(SIM_ERR_BASE, "the base of %ld bytes is a null pointer", size);
    if (flavor == WINDOW_SHARED)
        TRY(check_one_host(comm->group));

    window_t *window = heap_zeroed(1, sizeof *window);
    window->object.handle = handle_new(HANDLE_WINDOW, window);
    window->group = group_retain(comm->group);
    window->flavor = flavor;
    window->own = (window_part_t){.bytes = size, .unit = unit};
    window_hints_apply(window, info);

    command_t command = comm_command(comm, COMMAND_WIN_CREATE);
    command.new_object = handle_index(window->object.handle);
    command.flavor = flavor;
    command.bytes = size;
    command.unit = unit;
    command.address = flavor == WINDOW_CREATE ? (uintptr_t)*base_p : 0;
    command.flags = hints_flags(&window->hints);
    reply_t reply = *runtime_ask(&command, NULL, NULL);
    if (reply.fault) {
        destroy(window);
        return fail(SIM_ERR_NO_MEM, "there is no memory for the window, of which this rank's part is %ld bytes", size);
    }
    window->stride = reply.window.stride;
    window->memory_span = reply.window.memory;
    window->parts_span = reply.window.parts;
    window->memory = map_or_abort(window->memory_span, true);
    window->parts = map_or_abort(window->parts_span, false);
    if (flavor != WINDOW_CREATE)
        *base_p = flavor == WINDOW_SHARED ? shared_base(window, comm->rank) : window->memory;
    window->base = (uintptr_t)*base_p;
    window_note(window);
    visit_memory(window, notes_expose);
    attributes_describe_window(&window->object, *base_p, size, unit, flavors[flavor].attribute);
    *win = window->object.handle;
    /* A window does not inherit its communicator's handler. */
    return impl_Win_set_errhandler(*win, SIM_ERRORS_ARE_FATAL);
}

int impl_Win_create(void *base, int64_t size, int64_t unit, info_handle_t info, comm_handle_t comm,
                    window_handle_t *win)
{
    return create(WINDOW_CREATE, &base, size, unit, info, comm, win);
}

int impl_Win_allocate(int64_t size, int64_t unit, info_handle_t info, comm_handle_t comm, void *baseptr,
                      window_handle_t *win)
{
    REQUIRE_POINTER(baseptr);
    return create(WINDOW_ALLOCATE, baseptr, size, unit, info, comm, win);
}

int impl_Win_allocate_shared(int64_t size, int64_t unit, info_handle_t info, comm_handle_t comm, void *baseptr,
                             window_handle_t *win)
{
    REQUIRE_POINTER(baseptr);
    return create(WINDOW_SHARED, baseptr, size, unit, info, comm, win);
}

int impl_Win_create_dynamic(info_handle_t info, comm_handle_t comm, window_handle_t *win)
{
    void *base;
    return create(WINDOW_DYNAMIC, &base, 0, 1, info, comm, win);
}

int impl_Win_free(window_handle_t *win)
{
    window_t *window;
    REQUIRE_POINTER(win);
    TRY(window_get(*win, &window));
    TRY(epoch_check_no_access(window));
    TRY(epoch_check_no_exposure(window));
    TRY(attributes_delete_all(&window->object));
    command_t command = window_command(window, COMMAND_WIN_FREE);
    int error = epoch_complete(window, &command, ANY_PEER, 0);
    if (error)
        errhandler_blame(&window->object);
    destroy(window);
    *win = HANDLE_NULL;
    return error;
}

/* What MPI_PROC_NULL stands for in a query. */
static int first_rank_with_memory(const window_t *window)
{
    for (int rank = 0; rank < window->group->size; rank++) {
        if (window_part(window, rank).bytes)
            return rank;
    }
    return 0;
}

int impl_Win_shared_query_c(window_handle_t handle, int rank, int64_t *size, int64_t *disp_unit, void *baseptr)
{
    window_t *window;
    TRY(window_get(handle, &window));
    if (window->flavor == WINDOW_DYNAMIC)
        TRY(window_check_flavor(window, WINDOW_SHARED));
    TRY(window_check_rank(window, rank));
    REQUIRE_POINTER(size);
    REQUIRE_POINTER(disp_unit);
    REQUIRE_POINTER(baseptr);
    if (rank == SIM_PROC_NULL)
        rank = first_rank_with_memory(window);
    /* MPI 4.1 lets a program ask of any window, and lets the library give nothing for memory that is not shared. */
    bool is_shared = window->flavor == WINDOW_SHARED;
    *size = is_shared || rank == window->group->own_rank ? window_part(window, rank).bytes : 0;
    *disp_unit = window_part(window, rank).unit;
    *(void **)baseptr = !*size ? NULL : is_shared ? shared_base(window, rank) : (void *)window->base;
    return SIM_SUCCESS;
}

int impl_Win_shared_query(window_handle_t handle, int rank, int64_t *size, int *disp_unit, void *baseptr)
{
    int64_t unit;
    REQUIRE_POINTER(disp_unit);
    TRY(impl_Win_shared_query_c(handle, rank, size, &unit, baseptr));
    if (unit > INT_MAX)
        return fail(SIM_ERR_VALUE_TOO_LARGE, "a displacement unit of %ld needs MPI_Win_shared_query_c", unit);
    *disp_unit = (int)unit;
    return SIM_SUCCESS;
}

int impl_Win_get_group(window_handle_t handle, group_handle_t *group)
{
    window_t *window;
    TRY(window_get(handle, &window));
    REQUIRE_POINTER(group);
    *group = group_publish(group_retain(window->group));
    return SIM_SUCCESS;
}

int impl_Win_set_name(window_handle_t handle, const char *name)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(object_set_name(&window->object, name));
    command_t command = window_command(window, COMMAND_WIN_NAME);
    command.data_bytes = (int64_t)strlen(window->object.name);
    runtime_post(&command, NULL, window->object.name);
    return SIM_SUCCESS;
}
