/* Communicators made by duplicating or dividing another. */
#include "rank/mpi/comm/topology.h"
#include "rank/mpi/construct/construct.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/p2p/request.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

/* `request` is NULL for the blocking form. */
static int duplicate(comm_handle_t handle, info_handle_t info, comm_handle_t *newcomm, request_handle_t *request)
{
    comm_t *parent;
    TRY(comm_get(handle, &parent));
    TRY(info_check(info));
    REQUIRE_POINTER(newcomm);
    comm_t *comm = comm_new(parent);
    comm_set_groups(comm, group_retain(parent->group), parent->is_inter ? group_retain(parent->remote) : NULL);
    comm->topology = topology_retain(parent->topology);
    comm_apply_hints(comm, info);

    command_t command = comm_command(parent, COMMAND_COMM_DUP);
    command.new_object = comm_id(comm);
    request_t *pending = NULL;
    if (request) {
        pending = request_new(sizeof *pending, NULL, handle);
        command.request = request_begin(pending);
        runtime_post(&command, NULL, NULL);
    } else {
        runtime_ask(&command, NULL, NULL);
    }

    /* The other ranks have their duplicate even if a copy callback fails here. */
    int error = attributes_copy(&parent->object, &comm->object);
    if (error) {
        if (pending)
            request_wait(pending, SIM_STATUS_IGNORE);
        comm_drop_starter(comm);
        *newcomm = HANDLE_NULL;
        return error;
    }
    *newcomm = comm_handle(comm);
    if (request)
        *request = pending->handle;
    return SIM_SUCCESS;
}

int impl_Comm_dup(comm_handle_t comm, comm_handle_t *newcomm)
{
    return duplicate(comm, HANDLE_NULL, newcomm, NULL);
}

int impl_Comm_dup_with_info(comm_handle_t comm, info_handle_t info, comm_handle_t *newcomm)
{
    return duplicate(comm, info, newcomm, NULL);
}

int impl_Comm_idup_with_info(comm_handle_t comm, info_handle_t info, comm_handle_t *newcomm, request_handle_t *request)
{
    REQUIRE_POINTER(request);
    return duplicate(comm, info, newcomm, request);
}

int impl_Comm_idup(comm_handle_t comm, comm_handle_t *newcomm, request_handle_t *request)
{
    return impl_Comm_idup_with_info(comm, HANDLE_NULL, newcomm, request);
}

comm_t *comm_split(const comm_t *parent, int color, int key, uint32_t flags)
{
    comm_t *comm = comm_new(parent);
    command_t command = comm_command(parent, COMMAND_COMM_SPLIT);
    command.new_object = comm_id(comm);
    command.color = color == SIM_UNDEFINED ? NO_COLOR : color;
    command.key = key;
    command.flags = flags;
    reply_t reply = *runtime_ask(&command, NULL, NULL);
    if (reply.comm.members.size == 0) {
        comm_release(comm);
        return NULL;
    }
    comm_set_groups(comm, group_of_members(&reply.comm.members, reply.comm.rank), NULL);
    return comm;
}

comm_t *comm_first_ranks(const comm_t *parent, int size)
{
    return comm_split(parent, parent->rank < size ? 0 : SIM_UNDEFINED, parent->rank, 0);
}

int impl_Comm_split(comm_handle_t handle, int color, int key, comm_handle_t *newcomm)
{
    comm_t *parent;
    TRY(comm_get(handle, &parent));
    REQUIRE_POINTER(newcomm);
    if (color < 0 && color != SIM_UNDEFINED)
        return fail(SIM_ERR_ARG, "the color, %d, is negative", color);
    *newcomm = comm_handle(parent->is_inter ? comm_split_inter(parent, color, key) : comm_split(parent, color, key, 0));
    return SIM_SUCCESS;
}

/* The host is the only hardware that ranks are known to share: other kinds of split give MPI_COMM_NULL. */
int impl_Comm_split_type(comm_handle_t handle, int type, int key, info_handle_t info, comm_handle_t *newcomm)
{
    comm_t *parent;
    TRY(comm_get(handle, &parent));
    REQUIRE_POINTER(newcomm);
    if (type != SIM_UNDEFINED && (type < SIM_COMM_TYPE_SHARED || type > SIM_COMM_TYPE_NEIGHBORHOOD))
        return fail(SIM_ERR_ARG, "%d is not a split type", type);
    TRY(info_check(info));
    bool is_guided = type == SIM_COMM_TYPE_HW_GUIDED || type == SIM_COMM_TYPE_RESOURCE_GUIDED;
    const char *resource = is_guided ? info_value(info, "mpi_hw_resource_type") : NULL;
    bool by_host = type == SIM_COMM_TYPE_SHARED ||
                   (resource && (strcmp(resource, "mpi_shared_memory") == 0 || strcmp(resource, HOST_RESOURCE) == 0));
    comm_t *comm = parent->is_inter ? comm_split_inter(parent, by_host ? runtime_host() : SIM_UNDEFINED, key)
                                    : comm_split(parent, by_host ? 0 : SIM_UNDEFINED, key, FLAG_BY_HOST);
    if (comm)
        comm_apply_hints(comm, info);
    *newcomm = comm_handle(comm);
    return SIM_SUCCESS;
}

static int get_subgroup(const comm_t *comm, group_handle_t handle, group_t **group_p)
{
    TRY(group_get(handle, group_p));
    if (!group_includes(comm->group, *group_p))
        return fail(SIM_ERR_GROUP, "the group has a member that is not in the communicator");
    return SIM_SUCCESS;
}

int impl_Comm_create(comm_handle_t handle, group_handle_t group_handle, comm_handle_t *newcomm)
{
    comm_t *parent;
    group_t *group;
    TRY(comm_get(handle, &parent));
    TRY(get_subgroup(parent, group_handle, &group));
    REQUIRE_POINTER(newcomm);
    bool is_member = group->own_rank != SIM_UNDEFINED;
    int key = abi_constant(group->own_rank); /* a trace shows it */
    if (parent->is_inter) {
        *newcomm = comm_handle(comm_split_inter(parent, is_member ? 0 : SIM_UNDEFINED, key));
        return SIM_SUCCESS;
    }
    /* Ranks may name different groups, which are then disjoint. */
    comm_t *comm = comm_split(parent, is_member ? group_world_rank(group, 0) : SIM_UNDEFINED, key, 0);
    if (comm && group_compare(group, comm->group) != SIM_IDENT) {
        comm_drop_starter(comm);
        return fail(SIM_ERR_GROUP, "the members of the group did not all name the same group");
    }
    *newcomm = comm_handle(comm);
    return SIM_SUCCESS;
}

static void list_members(const group_t *group, int64_t *list)
{
    for (int rank = 0; rank < group->size; rank++)
        list[rank] = group_world_rank(group, rank);
}

int comm_tag_of_text(const char *text)
{
    uint32_t hash = 0;
    while (*text)
        hash = hash * 31 + (unsigned char)*text++;
    return (int)(hash >> 1 ^ (hash & 1) << 30);
}

comm_t *comm_join(const comm_t *parent, group_t *group, group_t *remote, int tag)
{
    comm_t *comm = comm_new(parent);
    comm_set_groups(comm, group, remote);
    command_t command = runtime_command(COMMAND_COMM_JOIN);
    command.new_object = comm_id(comm);
    command.tag = tag;
    command.list_count = group->size + (remote ? remote->size : 0);
    int64_t *list = heap_alloc(command.list_count * sizeof *list);
    list_members(group, list + comm->local_start);
    if (remote)
        list_members(remote, list + comm->remote_start);
    runtime_ask(&command, list, NULL);
    free(list);
    return comm;
}

int impl_Comm_create_group(comm_handle_t handle, group_handle_t group_handle, int tag, comm_handle_t *newcomm)
{
    comm_t *parent;
    group_t *group;
    TRY(comm_get_intra(handle, &parent));
    TRY(get_subgroup(parent, group_handle, &group));
    REQUIRE_POINTER(newcomm);
    if (tag < 0 || tag > MAX_TAG)
        return fail(SIM_ERR_TAG, "tag %d is not between 0 and %d", abi_constant(tag), MAX_TAG);
    *newcomm = comm_handle(group->own_rank == SIM_UNDEFINED ? NULL : comm_join(parent, group_retain(group), NULL, tag));
    return SIM_SUCCESS;
}

int comm_publish_parentless(comm_t *comm, info_handle_t info, errhandler_handle_t errhandler, comm_handle_t *handle_p)
{
    int error = errhandler == HANDLE_NULL ? SIM_SUCCESS : impl_Comm_set_errhandler(comm_handle(comm), errhandler);
    if (error) {
        comm_drop_starter(comm);
        return error;
    }
    comm_apply_hints(comm, info);
    *handle_p = comm_handle(comm);
    return SIM_SUCCESS;
}

int impl_Comm_create_from_group(group_handle_t group_handle, const char *stringtag, info_handle_t info,
                                errhandler_handle_t errhandler, comm_handle_t *newcomm)
{
    group_t *group;
    TRY(group_get(group_handle, &group));
    REQUIRE_POINTER(stringtag);
    TRY(info_check(info));
    REQUIRE_POINTER(newcomm);
    if (group->own_rank != SIM_UNDEFINED)
        return comm_publish_parentless(comm_join(NULL, group_retain(group), NULL, comm_tag_of_text(stringtag)), info,
                                       errhandler, newcomm);
    *newcomm = HANDLE_NULL;
    return SIM_SUCCESS;
}
