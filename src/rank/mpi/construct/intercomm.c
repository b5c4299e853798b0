/* Making, dividing and merging inter-communicators. */
#include "rank/mpi/construct/construct.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

static int check_disjoint(group_t *local, const group_t *remote)
{
    for (int rank = 0; rank < remote->size; rank++)
        if (group_rank_of(local, group_world_rank(remote, rank)) != SIM_UNDEFINED)
            return fail(SIM_ERR_COMM, "world rank %d is in both groups", group_world_rank(remote, rank));
    return SIM_SUCCESS;
}

/* How one leader reaches the other. */
typedef struct {
    comm_handle_t comm;
    int rank, tag;
} bridge_t;

/* The leaders swap some integers, and each passes on to its group what it got. */
static int swap_and_share(const comm_t *local, int leader, bridge_t bridge, const int32_t *own, int own_count,
                          int32_t *theirs, int their_count)
{
    if (local->rank == leader)
        TRY(impl_Sendrecv(own, own_count, SIM_INT32_T, bridge.rank, bridge.tag, theirs, their_count, SIM_INT32_T,
                          bridge.rank, bridge.tag, bridge.comm, SIM_STATUS_IGNORE));
    return impl_Bcast(theirs, their_count, SIM_INT32_T, leader, comm_handle(local));
}

/* Only the leaders need be given the tag, so it comes with the size. */
static int learn_remote_group(const comm_t *local, int leader, bridge_t bridge, group_t **remote_p, int *tag_p)
{
    int32_t size = local->size, heading[2];
    TRY(swap_and_share(local, leader, bridge, (int32_t[]){size, bridge.tag}, 2, heading, 2));
    int32_t remote_size = heading[0];
    *tag_p = heading[1];
    if (remote_size < 1 || remote_size > library->world->size)
        return fail(SIM_ERR_TAG, "another message with tag %d was under way between the leaders",
                    abi_constant(bridge.tag));
    int32_t *own = heap_alloc(size * sizeof *own), *theirs = heap_alloc(remote_size * sizeof *theirs);
    for (int rank = 0; rank < size; rank++)
        own[rank] = group_world_rank(local->group, rank);
    int error = swap_and_share(local, leader, bridge, own, size, theirs, remote_size);
    free(own);
    if (error)
        free(theirs);
    else
        *remote_p = group_of_table(remote_size, theirs);
    return error;
}

int impl_Intercomm_create(comm_handle_t local_handle, int leader, comm_handle_t peer_handle, int remote_leader, int tag,
                          comm_handle_t *newintercomm)
{
    comm_t *local, *peers;
    group_t *remote;
    TRY(comm_get_intra(local_handle, &local));
    TRY(comm_check_rank(local, leader));
    REQUIRE_POINTER(newintercomm);
    if (local->rank == leader) {
        TRY(comm_get(peer_handle, &peers));
        TRY(comm_check_rank(peers, remote_leader));
    }
    int join_tag;
    TRY(learn_remote_group(local, leader, (bridge_t){peer_handle, remote_leader, tag}, &remote, &join_tag));
    int error = check_disjoint(local->group, remote);
    if (error)
        group_release(remote);
    else
        *newintercomm = comm_handle(comm_join(local, group_retain(local->group), remote, join_tag));
    return error;
}

int impl_Intercomm_create_from_groups(group_handle_t local_handle, int leader, group_handle_t remote_handle,
                                      int remote_leader, const char *stringtag, info_handle_t info,
                                      errhandler_handle_t errhandler, comm_handle_t *newintercomm)
{
    group_t *local, *remote;
    TRY(group_get(local_handle, &local));
    TRY(group_get(remote_handle, &remote));
    REQUIRE_POINTER(stringtag);
    TRY(info_check(info));
    REQUIRE_POINTER(newintercomm);
    if (local->size == 0 || remote->size == 0) {
        *newintercomm = HANDLE_NULL;
        return SIM_SUCCESS;
    }
    if (local->own_rank == SIM_UNDEFINED)
        return fail(SIM_ERR_GROUP, "this process is not in the local group");
    if (leader < 0 || leader >= local->size || remote_leader < 0 || remote_leader >= remote->size)
        return fail(SIM_ERR_RANK, "leaders %d and %d are not both in their groups", abi_constant(leader),
                    abi_constant(remote_leader));
    TRY(check_disjoint(local, remote));
    return comm_publish_parentless(
        comm_join(NULL, group_retain(local), group_retain(remote), comm_tag_of_text(stringtag)), info, errhandler,
        newintercomm);
}

int impl_Intercomm_merge(comm_handle_t handle, int high, comm_handle_t *newintracomm)
{
    comm_t *comm;
    TRY(comm_get_inter(handle, &comm));
    REQUIRE_POINTER(newintracomm);
    *newintracomm = comm_handle(comm_split(comm, 0, high != 0, 0));
    return SIM_SUCCESS;
}

typedef struct {
    int32_t color, key;
} choice_t;

static int by_key(const void *one, const void *other, void *context)
{
    const choice_t *choices = context;
    int32_t first = *(const int32_t *)one, second = *(const int32_t *)other;
    if (choices[first].key == choices[second].key)
        return first - second;
    return choices[first].key < choices[second].key ? -1 : 1;
}

static group_t *members_of_color(const group_t *group, choice_t *choices, int color)
{
    int32_t *table = heap_alloc(group->size * sizeof *table);
    int count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (choices[rank].color == color)
            table[count++] = rank;
    qsort_r(table, count, sizeof *table, by_key, choices);
    for (int i = 0; i < count; i++)
        table[i] = group_world_rank(group, table[i]);
    return group_of_table(count, table);
}

comm_t *comm_split_inter(const comm_t *parent, int color, int key)
{
    choice_t own = {color, key}, *choices = heap_zeroed(parent->size + parent->remote->size, sizeof *choices);
    command_t command = comm_command(parent, COMMAND_ALLGATHER);
    command.bytes = command.data_bytes = sizeof own;
    command.address = (uintptr_t)choices;
    runtime_ask(&command, NULL, &own);

    comm_t *comm = NULL;
    group_t *remote = members_of_color(parent->remote, choices + parent->remote_start, color);
    if (color != SIM_UNDEFINED && remote->size > 0)
        comm = comm_join(parent, members_of_color(parent->group, choices + parent->local_start, color), remote, color);
    else
        group_release(remote);
    free(choices);
    return comm;
}
