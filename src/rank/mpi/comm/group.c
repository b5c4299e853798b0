#include "rank/mpi/comm/group.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

#include <stdlib.h>

/* A table is scanned while that is cheaper than an index, which costs each rank memory. */
enum { SCANS_BEFORE_INDEX = 32 };

static group_t *group_new(group_t value)
{
    value.references = 1;
    return heap_copy(&value, sizeof value);
}

group_t *group_open_world(void)
{
    handle_predefine(SIM_GROUP_EMPTY, group_new((group_t){.own_rank = SIM_UNDEFINED, .stride = 1}));
    return group_of_range(library->world->size, 0, 1);
}

group_t *group_of_range(int size, int first, int stride)
{
    if (size == 0)
        return group_retain(handle_find(HANDLE_GROUP, SIM_GROUP_EMPTY));
    group_t *group = group_new((group_t){.size = size, .first = first, .stride = size > 1 ? stride : 1});
    group->own_rank = group_rank_of(group, library->world->rank);
    return group;
}

group_t *group_of_table(int size, int32_t *world_ranks)
{
    int stride = size > 1 ? world_ranks[1] - world_ranks[0] : 1, in_step = 1;
    while (in_step < size && world_ranks[in_step] - world_ranks[in_step - 1] == stride)
        in_step++;
    if (in_step >= size) {
        group_t *range = group_of_range(size, size ? world_ranks[0] : 0, stride);
        free(world_ranks);
        return range;
    }
    group_t *group = group_new((group_t){.size = size, .table = world_ranks});
    group->own_rank = group_rank_of(group, library->world->rank);
    return group;
}

group_t *group_of_members(const members_t *members, int own_rank)
{
    if (members->table.bytes == 0)
        return group_of_range(members->size, members->first, members->stride);
    group_t *group = group_new((group_t){.size = members->size, .own_rank = own_rank, .mapped = members->table});
    group->table = runtime_map(group->mapped, false);
    if (!group->table)
        runtime_abort(EXIT_FAILURE, "cannot map the ranks of a new communicator");
    return group;
}

group_t *group_retain(group_t *group)
{
    group->references++;
    return group;
}

void group_release(group_t *group)
{
    if (--group->references > 0)
        return;
    if (group->mapped.bytes)
        runtime_unmap((void *)group->table, group->mapped, false);
    else
        free((void *)group->table);
    free(group->sorted);
    free(group);
}

int group_get(group_handle_t handle, group_t **group_p)
{
    group_t *group = handle_find(HANDLE_GROUP, handle);
    if (!group && handle == HANDLE_NULL)
        return fail(SIM_ERR_GROUP, "the group is MPI_GROUP_NULL");
    if (!group)
        return fail(SIM_ERR_GROUP, "%#x is not a group, or was freed", abi_handle(HANDLE_GROUP, handle));
    *group_p = group;
    return SIM_SUCCESS;
}

group_handle_t group_publish(group_t *group)
{
    if (group->size > 0)
        return handle_new(HANDLE_GROUP, group);
    group_release(group);
    return SIM_GROUP_EMPTY;
}

static int by_world_rank(const void *one, const void *other, void *table)
{
    const int32_t *world_ranks = table;
    return world_ranks[*(const int32_t *)one] - world_ranks[*(const int32_t *)other];
}

static int search_index(group_t *group, int world_rank)
{
    if (!group->sorted) {
        group->sorted = heap_alloc(group->size * sizeof *group->sorted);
        for (int rank = 0; rank < group->size; rank++)
            group->sorted[rank] = rank;
        qsort_r(group->sorted, group->size, sizeof *group->sorted, by_world_rank, (void *)group->table);
    }
    for (int low = 0, high = group->size; low < high;) {
        int middle = low + (high - low) / 2, rank = group->sorted[middle];
        if (group->table[rank] == world_rank)
            return rank;
        if (group->table[rank] < world_rank)
            low = middle + 1;
        else
            high = middle;
    }
    return SIM_UNDEFINED;
}

int group_rank_of(group_t *group, int world_rank)
{
    if (!group->table) {
        int distance = world_rank - group->first, rank = distance / group->stride;
        return distance % group->stride == 0 && rank >= 0 && rank < group->size ? rank : SIM_UNDEFINED;
    }
    if (group->searches == SCANS_BEFORE_INDEX)
        return search_index(group, world_rank);
    group->searches++;
    for (int rank = 0; rank < group->size; rank++)
        if (group->table[rank] == world_rank)
            return rank;
    return SIM_UNDEFINED;
}

bool group_includes(group_t *whole, const group_t *part)
{
    /* Of a range within a range, the first two members and the last decide. */
    int decisive = !whole->table && !part->table && part->size > 2 ? 2 : part->size;
    for (int rank = 0; rank < decisive; rank++)
        if (group_rank_of(whole, group_world_rank(part, rank)) == SIM_UNDEFINED)
            return false;
    return decisive == part->size || group_rank_of(whole, group_world_rank(part, part->size - 1)) != SIM_UNDEFINED;
}

int group_compare(group_t *one, const group_t *other)
{
    if (one->size != other->size)
        return SIM_UNEQUAL;
    if (one == other || (!one->table && !other->table && one->first == other->first && one->stride == other->stride))
        return SIM_IDENT;
    for (int rank = 0; rank < one->size; rank++)
        if (group_world_rank(one, rank) != group_world_rank(other, rank))
            return group_includes(one, other) ? SIM_SIMILAR : SIM_UNEQUAL;
    return SIM_IDENT;
}
