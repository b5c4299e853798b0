/* The life of a communicator, and the calls that only ask about one. */
#include "rank/mpi/core/comm.h"

#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/core/topology.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

static const char *const assertion_keys[] = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                             "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};
enum { ASSERTION_COUNT = sizeof assertion_keys / sizeof *assertion_keys };

static const runtime_world_t *world_facts;

static void predefine(comm_t *comm, MPI_Comm handle, const char *name, group_t *group)
{
    *comm = (comm_t){.object.handle = handle, .references = 1, .starters = 1};
    handle_predefine(handle, comm);
    object_set_name(&comm->object, name);
    comm_set_groups(comm, group, NULL);
}

void comm_open_world(const runtime_world_t *world)
{
    static comm_t everyone, self;
    world_facts = world;
    predefine(&everyone, MPI_COMM_WORLD, "MPI_COMM_WORLD", group_open_world(world->rank, world->size));
    predefine(&self, MPI_COMM_SELF, "MPI_COMM_SELF", group_of_range(1, world->rank, 1));
}

const runtime_world_t *comm_world_facts(void)
{
    return world_facts;
}

int comm_get(MPI_Comm handle, comm_t **comm_p)
{
    object_t *object;
    TRY(object_get(HANDLE_COMM, handle, &object));
    *comm_p = (comm_t *)object;
    return MPI_SUCCESS;
}

int comm_get_intra(MPI_Comm handle, comm_t **comm_p)
{
    TRY(comm_get(handle, comm_p));
    return (*comm_p)->is_inter ? fail(MPI_ERR_COMM, "it is an inter-communicator") : MPI_SUCCESS;
}

int comm_get_inter(MPI_Comm handle, comm_t **comm_p)
{
    TRY(comm_get(handle, comm_p));
    return (*comm_p)->is_inter ? MPI_SUCCESS : fail(MPI_ERR_COMM, "it is not an inter-communicator");
}

int comm_check_rank(const comm_t *comm, int rank)
{
    if (rank >= 0 && rank < comm->remote->size)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RANK, "rank %d is not in a %s of %d", rank, comm->is_inter ? "remote group" : "communicator",
                comm->remote->size);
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

int impl_Comm_free(MPI_Comm *handle)
{
    comm_t *comm;
    REQUIRE_POINTER(handle);
    TRY(comm_get(*handle, &comm));
    if (*handle == MPI_COMM_WORLD || *handle == MPI_COMM_SELF)
        return fail(MPI_ERR_COMM, "a predefined communicator cannot be freed");
    TRY(attributes_delete_all(&comm->object));
    comm->object.freed = true;
    comm_drop_starter(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int impl_Comm_rank(MPI_Comm handle, int *rank)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(rank);
    *rank = comm->rank;
    return MPI_SUCCESS;
}

int impl_Comm_size(MPI_Comm handle, int *size)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->size;
    return MPI_SUCCESS;
}

int impl_Comm_group(MPI_Comm handle, MPI_Group *group)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_publish(group_retain(comm->group));
    return MPI_SUCCESS;
}

int impl_Comm_test_inter(MPI_Comm handle, int *flag)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(flag);
    *flag = comm->is_inter;
    return MPI_SUCCESS;
}

int impl_Comm_remote_size(MPI_Comm handle, int *size)
{
    comm_t *comm;
    TRY(comm_get_inter(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->remote->size;
    return MPI_SUCCESS;
}

int impl_Comm_remote_group(MPI_Comm handle, MPI_Group *group)
{
    comm_t *comm;
    TRY(comm_get_inter(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_publish(group_retain(comm->remote));
    return MPI_SUCCESS;
}

int impl_Comm_compare(MPI_Comm one_handle, MPI_Comm other_handle, int *result)
{
    comm_t *one, *other;
    TRY(comm_get(one_handle, &one));
    TRY(comm_get(other_handle, &other));
    REQUIRE_POINTER(result);
    int local = group_compare(one->group, other->group), remote = group_compare(one->remote, other->remote);
    int weaker = local > remote ? local : remote;
    *result = weaker == MPI_IDENT && one != other ? MPI_CONGRUENT : weaker;
    return MPI_SUCCESS;
}

/* No rank is ever spawned. */
int impl_Comm_get_parent(MPI_Comm *parent)
{
    REQUIRE_POINTER(parent);
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

void comm_apply_hints(comm_t *comm, MPI_Info info)
{
    for (unsigned i = 0; i < ASSERTION_COUNT; i++) {
        const char *value = info_value(info, assertion_keys[i]);
        if (value)
            comm->assertions = (comm->assertions & ~(1U << i)) | (unsigned)(strcmp(value, "true") == 0) << i;
    }
}

int impl_Comm_set_info(MPI_Comm handle, MPI_Info info)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(info_check(info));
    comm_apply_hints(comm, info);
    return MPI_SUCCESS;
}

int impl_Comm_get_info(MPI_Comm handle, MPI_Info *info_used)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(impl_Info_create(info_used));
    for (unsigned i = 0; i < ASSERTION_COUNT; i++)
        TRY(impl_Info_set(*info_used, assertion_keys[i], comm->assertions >> i & 1 ? "true" : "false"));
    return MPI_SUCCESS;
}
