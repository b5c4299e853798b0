/* The life of a communicator, and the calls that only ask about one. */
#include "rank/mpi/comm/comm.h"

#include "rank/mpi/comm/topology.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

static const char *const assertion_keys[] = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                             "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};
enum { ASSERTION_COUNT = sizeof assertion_keys / sizeof *assertion_keys };

static void predefine(comm_handle_t handle, const char *name, group_t *group)
{
    comm_t *comm = heap_alloc(sizeof *comm);
    *comm = (comm_t){.object.handle = handle, .references = 1, .starters = 1};
    handle_predefine(handle, comm);
    object_set_name(&comm->object, name);
    comm_set_groups(comm, group, NULL);
}

void comm_open_world(void)
{
    predefine(SIM_COMM_WORLD, "MPI_COMM_WORLD", group_open_world());
    predefine(SIM_COMM_SELF, "MPI_COMM_SELF", group_of_range(1, library->world->rank, 1));
}

int comm_get(comm_handle_t handle, comm_t **comm_p)
{
    object_t *object;
    TRY(object_get(HANDLE_COMM, handle, &object));
    *comm_p = (comm_t *)object;
    return SIM_SUCCESS;
}

int comm_get_intra(comm_handle_t handle, comm_t **comm_p)
{
    TRY(comm_get(handle, comm_p));
    return (*comm_p)->is_inter ? fail(SIM_ERR_COMM, "it is an inter-communicator") : SIM_SUCCESS;
}

int comm_get_inter(comm_handle_t handle, comm_t **comm_p)
{
    TRY(comm_get(handle, comm_p));
    return (*comm_p)->is_inter ? SIM_SUCCESS : fail(SIM_ERR_COMM, "it is not an inter-communicator");
}

int comm_check_rank(const comm_t *comm, int rank)
{
    if (rank >= 0 && rank < comm->remote->size)
        return SIM_SUCCESS;
    return fail(SIM_ERR_RANK, "rank %d is not in a %s of %d", abi_constant(rank),
                comm->is_inter ? "remote group" : "communicator", comm->remote->size);
}

comm_t *comm_new(const comm_t *parent)
{
    comm_t *comm = heap_zeroed(1, sizeof *comm);
    comm->object.handle = handle_new(HANDLE_COMM, comm);
    comm->references = comm->starters = 1;
    if (parent)
        errhandler_inherit(&parent->object, &comm->object);
    return comm;
}

void comm_set_groups(comm_t *comm, group_t *group, group_t *remote)
{
    comm->group = group;
    comm->rank = group->own_rank;
    comm->size = group->size;
    comm->is_inter = remote != NULL;
    comm->remote = remote ? remote : group_retain(group);
    if (!remote)
        return;
    if (group_world_rank(group, 0) < group_world_rank(remote, 0))
        comm->remote_start = group->size;
    else
        comm->local_start = remote->size;
}

comm_t *comm_retain(comm_t *comm)
{
    comm->references++;
    return comm;
}

void comm_release(comm_t *comm)
{
    if (--comm->references > 0)
        return;
    if (comm->group) {
        group_release(comm->group);
        group_release(comm->remote);
    }
    topology_release(comm->topology);
    free(comm->channel_counts);
    object_destroy(&comm->object);
    free(comm);
}

void comm_add_starter(comm_t *comm)
{
    comm_retain(comm)->starters++;
}

void comm_drop_starter(comm_t *comm)
{
    if (--comm->starters == 0) {
        command_t command = comm_command(comm, COMMAND_COMM_FREE);
        runtime_post(&command, NULL, NULL);
    }
    comm_release(comm);
}

int impl_Comm_free(comm_handle_t *handle)
{
    comm_t *comm;
    REQUIRE_POINTER(handle);
    TRY(comm_get(*handle, &comm));
    if (*handle == SIM_COMM_WORLD || *handle == SIM_COMM_SELF)
        return fail(SIM_ERR_COMM, "a predefined communicator cannot be freed");
    TRY(attributes_delete_all(&comm->object));
    comm->object.freed = true;
    comm_drop_starter(comm);
    *handle = HANDLE_NULL;
    return SIM_SUCCESS;
}

int impl_Comm_rank(comm_handle_t handle, int *rank)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(rank);
    *rank = comm->rank;
    return SIM_SUCCESS;
}

int impl_Comm_size(comm_handle_t handle, int *size)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->size;
    return SIM_SUCCESS;
}

int impl_Comm_group(comm_handle_t handle, group_handle_t *group)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_publish(group_retain(comm->group));
    return SIM_SUCCESS;
}

int impl_Comm_test_inter(comm_handle_t handle, int *flag)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(flag);
    *flag = comm->is_inter;
    return SIM_SUCCESS;
}

int impl_Comm_remote_size(comm_handle_t handle, int *size)
{
    comm_t *comm;
    TRY(comm_get_inter(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->remote->size;
    return SIM_SUCCESS;
}

int impl_Comm_remote_group(comm_handle_t handle, group_handle_t *group)
{
    comm_t *comm;
    TRY(comm_get_inter(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_publish(group_retain(comm->remote));
    return SIM_SUCCESS;
}

int impl_Comm_compare(comm_handle_t one_handle, comm_handle_t other_handle, int *result)
{
    comm_t *one, *other;
    TRY(comm_get(one_handle, &one));
    TRY(comm_get(other_handle, &other));
    REQUIRE_POINTER(result);
    int local = group_compare(one->group, other->group), remote = group_compare(one->remote, other->remote);
    int weaker = local > remote ? local : remote;
    *result = weaker == SIM_IDENT && one != other ? SIM_CONGRUENT : weaker;
    return SIM_SUCCESS;
}

/* No rank is ever spawned. */
int impl_Comm_get_parent(comm_handle_t *parent)
{
    REQUIRE_POINTER(parent);
    *parent = HANDLE_NULL;
    return SIM_SUCCESS;
}

void comm_apply_hints(comm_t *comm, info_handle_t info)
{
    for (unsigned i = 0; i < ASSERTION_COUNT; i++) {
        const char *value = info_value(info, assertion_keys[i]);
        if (value)
            comm->assertions = (comm->assertions & ~(1U << i)) | (unsigned)(strcmp(value, "true") == 0) << i;
    }
}

int impl_Comm_set_info(comm_handle_t handle, info_handle_t info)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(info_check(info));
    comm_apply_hints(comm, info);
    return SIM_SUCCESS;
}

int impl_Comm_get_info(comm_handle_t handle, info_handle_t *info_used)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(impl_Info_create(info_used));
    for (unsigned i = 0; i < ASSERTION_COUNT; i++)
        TRY(impl_Info_set(*info_used, assertion_keys[i], comm->assertions >> i & 1 ? "true" : "false"));
    return impl_Info_set(*info_used, MEMORY_KINDS_KEY, MEMORY_KINDS);
}
