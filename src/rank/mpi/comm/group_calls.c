/* The MPI_Group_ functions. */
#include "rank/mpi/comm/group.h"
#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

int impl_Group_size(group_handle_t handle, int *size)
{
    group_t *group;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(size);
    *size = group->size;
    return SIM_SUCCESS;
}

int impl_Group_rank(group_handle_t handle, int *rank)
{
    group_t *group;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(rank);
    *rank = group->own_rank;
    return SIM_SUCCESS;
}

int impl_Group_free(group_handle_t *handle)
{
    group_t *group;
    REQUIRE_POINTER(handle);
    TRY(group_get(*handle, &group));
    if (*handle != SIM_GROUP_EMPTY) {
        handle_free(*handle);
        group_release(group);
    }
    *handle = HANDLE_NULL;
    return SIM_SUCCESS;
}

static int check_member(const group_t *group, int rank)
{
    if (rank < 0 || rank >= group->size)
        return fail(SIM_ERR_RANK, "rank %d is not in a group of %d", abi_constant(rank), group->size);
    return SIM_SUCCESS;
}

static int check_array(int count, const void *ranks)
{
    if (count < 0)
        return fail(SIM_ERR_ARG, "the count, %d, is negative", count);
    if (count > 0)
        REQUIRE_POINTER(ranks);
    return SIM_SUCCESS;
}

int impl_Group_translate_ranks(group_handle_t from_handle, int count, const int ranks[], group_handle_t to_handle,
                               int results[])
{
    group_t *from, *to;
    TRY(group_get(from_handle, &from));
    TRY(group_get(to_handle, &to));
    TRY(check_array(count, ranks));
    TRY(check_array(count, results));
    for (int i = 0; i < count; i++) {
        if (ranks[i] == SIM_PROC_NULL) {
            results[i] = SIM_PROC_NULL;
        } else {
            TRY(check_member(from, ranks[i]));
            results[i] = group_rank_of(to, group_world_rank(from, ranks[i]));
        }
    }
    return SIM_SUCCESS;
}

int impl_Group_compare(group_handle_t one_handle, group_handle_t other_handle, int *result)
{
    group_t *one, *other;
    TRY(group_get(one_handle, &one));
    TRY(group_get(other_handle, &other));
    REQUIRE_POINTER(result);
    *result = group_compare(one, other);
    return SIM_SUCCESS;
}

typedef enum { SET_UNION, SET_INTERSECTION, SET_DIFFERENCE } set_operation_t;

/* Copies the world ranks of those members of `source` that are, or are not, in `filter`. Returns how many. */
static int copy_members(const group_t *source, group_t *filter, bool if_in_filter, int32_t *world_ranks)
{
    int count = 0;
    for (int rank = 0; rank < source->size; rank++) {
        int world_rank = group_world_rank(source, rank);
        if ((group_rank_of(filter, world_rank) != SIM_UNDEFINED) == if_in_filter)
            world_ranks[count++] = world_rank;
    }
    return count;
}

static group_t *combine(group_t *one, group_t *other, set_operation_t operation)
{
    int32_t *table = heap_alloc((one->size + (operation == SET_UNION ? other->size : 0)) * sizeof *table);
    if (operation != SET_UNION)
        return group_of_table(copy_members(one, other, operation == SET_INTERSECTION, table), table);
    for (int rank = 0; rank < one->size; rank++)
        table[rank] = group_world_rank(one, rank);
    return group_of_table(one->size + copy_members(other, one, false, table + one->size), table);
}

static int publish_combination(group_handle_t one_handle, group_handle_t other_handle, set_operation_t operation,
                               group_handle_t *newgroup)
{
    group_t *one, *other;
    TRY(group_get(one_handle, &one));
    TRY(group_get(other_handle, &other));
    REQUIRE_POINTER(newgroup);
    *newgroup = group_publish(combine(one, other, operation));
    return SIM_SUCCESS;
}

int impl_Group_union(group_handle_t one, group_handle_t other, group_handle_t *newgroup)
{
    return publish_combination(one, other, SET_UNION, newgroup);
}

int impl_Group_intersection(group_handle_t one, group_handle_t other, group_handle_t *newgroup)
{
    return publish_combination(one, other, SET_INTERSECTION, newgroup);
}

int impl_Group_difference(group_handle_t one, group_handle_t other, group_handle_t *newgroup)
{
    return publish_combination(one, other, SET_DIFFERENCE, newgroup);
}

static int ascending(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

static int check_distinct(int count, const int ranks[])
{
    if (count < 2)
        return SIM_SUCCESS;
    int *sorted = heap_copy(ranks, count * sizeof *ranks), error = SIM_SUCCESS;
    qsort(sorted, count, sizeof *sorted, ascending);
    for (int i = 1; i < count && !error; i++)
        if (sorted[i] == sorted[i - 1])
            error = fail(SIM_ERR_RANK, "rank %d is named twice", sorted[i]);
    free(sorted);
    return error;
}

static int select_ranks(const group_t *group, int count, const int ranks[], group_t **selection_p)
{
    TRY(check_array(count, ranks));
    for (int i = 0; i < count; i++)
        TRY(check_member(group, ranks[i]));
    TRY(check_distinct(count, ranks));
    int32_t *table = heap_alloc(count * sizeof *table);
    for (int i = 0; i < count; i++)
        table[i] = group_world_rank(group, ranks[i]);
    *selection_p = group_of_table(count, table);
    return SIM_SUCCESS;
}

enum { FIRST, LAST, STRIDE };

static int range_length(const int range[3])
{
    return (int)(((int64_t)range[LAST] - range[FIRST]) / range[STRIDE] + 1);
}

static int check_range(const group_t *group, const int range[3])
{
    if (range[STRIDE] == 0 || ((int64_t)range[LAST] - range[FIRST]) * range[STRIDE] < 0)
        return fail(SIM_ERR_ARG, "stride %d does not lead from %d to %d", range[STRIDE], range[FIRST], range[LAST]);
    TRY(check_member(group, range[FIRST]));
    return check_member(group, (int)(range[LAST] - ((int64_t)range[LAST] - range[FIRST]) % range[STRIDE]));
}

static int select_ranges(const group_t *group, int count, int ranges[][3], group_t **selection_p)
{
    TRY(check_array(count, ranges));
    int total = 0;
    for (int i = 0; i < count; i++) {
        TRY(check_range(group, ranges[i]));
        total += range_length(ranges[i]);
        if (total > group->size)
            return fail(SIM_ERR_RANK, "the ranges overlap");
    }
    if (count == 1 && total > 1 && !group->table) {
        *selection_p =
            group_of_range(total, group_world_rank(group, ranges[0][FIRST]), group->stride * ranges[0][STRIDE]);
        return SIM_SUCCESS;
    }
    int *ranks = heap_zeroed(total, sizeof *ranks), filled = 0;
    for (int i = 0; i < count; i++)
        for (int step = 0; step < range_length(ranges[i]); step++)
            ranks[filled++] = ranges[i][FIRST] + step * ranges[i][STRIDE];
    int error = select_ranks(group, total, ranks, selection_p);
    free(ranks);
    return error;
}

static group_handle_t publish_all_but(group_t *group, group_t *selection)
{
    group_t *rest = combine(group, selection, SET_DIFFERENCE);
    group_release(selection);
    return group_publish(rest);
}

int impl_Group_incl(group_handle_t handle, int count, const int ranks[], group_handle_t *newgroup)
{
    group_t *group, *selection;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(newgroup);
    TRY(select_ranks(group, count, ranks, &selection));
    *newgroup = group_publish(selection);
    return SIM_SUCCESS;
}

int impl_Group_excl(group_handle_t handle, int count, const int ranks[], group_handle_t *newgroup)
{
    group_t *group, *selection;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(newgroup);
    TRY(select_ranks(group, count, ranks, &selection));
    *newgroup = publish_all_but(group, selection);
    return SIM_SUCCESS;
}

int impl_Group_range_incl(group_handle_t handle, int count, int ranges[][3], group_handle_t *newgroup)
{
    group_t *group, *selection;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(newgroup);
    TRY(select_ranges(group, count, ranges, &selection));
    *newgroup = group_publish(selection);
    return SIM_SUCCESS;
}

int impl_Group_range_excl(group_handle_t handle, int count, int ranges[][3], group_handle_t *newgroup)
{
    group_t *group, *selection;
    TRY(group_get(handle, &group));
    REQUIRE_POINTER(newgroup);
    TRY(select_ranges(group, count, ranges, &selection));
    *newgroup = publish_all_but(group, selection);
    return SIM_SUCCESS;
}
