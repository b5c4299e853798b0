/* Active-target synchronization: fence, and post, start, complete and wait. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/misuse.h"
#include "rank/mpi/rma/epoch.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

int impl_Win_fence(assertions_t modes, window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    command_t command = window_command(window, COMMAND_FENCE);
    TRY(epoch_read_assertions(modes, &command));
    if (window->access != EPOCH_FENCE)
        TRY(epoch_check_no_access(window));
    else if (modes.flags & ASSERT_NOPRECEDE)
        TRY(misuse(SIM_ERR_RMA_SYNC, "MPI_MODE_NOPRECEDE is asserted, but this fence has operations to complete"));
    TRY(epoch_check_no_exposure(window));
    window->access = modes.flags & ASSERT_NOSUCCEED ? EPOCH_NONE : EPOCH_AFTER_FENCE;
    return epoch_complete(window, &command, ANY_PEER, outstanding_settle(&window->outstanding, ANY_PEER, false));
}

/* Gives the group's members as ranks of the window, on the heap. */
static int list_members(window_t *window, group_handle_t handle, int64_t **list_p, int64_t *count_p)
{
    group_t *group;
    TRY(group_get(handle, &group));
    int64_t *list = heap_resize(NULL, group->size + 1, sizeof *list);
    for (int i = 0; i < group->size; i++) {
        list[i] = group_rank_of(window->group, group_world_rank(group, i));
        if (list[i] == SIM_UNDEFINED) {
            free(list);
            return fail(SIM_ERR_GROUP, "rank %d of the group (rank %d of MPI_COMM_WORLD) is not in the window", i,
                        group_world_rank(group, i));
        }
    }
    *list_p = list;
    *count_p = group->size;
    return SIM_SUCCESS;
}

static int check_may_expose(const window_t *window)
{
    TRY(epoch_check_no_exposure(window));
    if (window->access == EPOCH_FENCE)
        return epoch_check_no_access(window);
    if (epoch_is_passive(window) &&
        (window->access == EPOCH_LOCK_ALL || peer_set_has(&window->targets, window->group->own_rank)))
        return misuse(SIM_ERR_RMA_SYNC, "this rank has locked its own part of the window, so it may not expose it");
    return SIM_SUCCESS;
}

int impl_Win_post(group_handle_t group, assertions_t modes, window_handle_t handle)
{
    static const request_ops_t exposure_ops = {0};
    window_t *window;
    int64_t *origins;
    TRY(window_get(handle, &window));
    command_t command = window_command(window, COMMAND_POST);
    TRY(epoch_read_assertions(modes, &command));
    TRY(check_may_expose(window));
    TRY(list_members(window, group, &origins, &command.list_count));
    if (window->access == EPOCH_AFTER_FENCE)
        window->access = EPOCH_NONE;
    window->exposure = request_new(sizeof(request_t), &exposure_ops, handle);
    command.request = request_begin(window->exposure);
    runtime_post(&command, origins, NULL);
    free(origins);
    return SIM_SUCCESS;
}

int impl_Win_start(group_handle_t group, assertions_t modes, window_handle_t handle)
{
    window_t *window;
    int64_t *targets;
    TRY(window_get(handle, &window));
    command_t command = window_command(window, COMMAND_START);
    TRY(epoch_read_assertions(modes, &command));
    TRY(epoch_check_no_access(window));
    TRY(list_members(window, group, &targets, &command.list_count));
    window->access = EPOCH_START;
    for (int64_t i = 0; i < command.list_count; i++) {
        if (!peer_set_add(&window->targets, (int)targets[i]))
            heap_exhausted();
    }
    runtime_post(&command, targets, NULL);
    free(targets);
    return SIM_SUCCESS;
}

int impl_Win_complete(window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    if (window->access != EPOCH_START)
        return epoch_refuse(window, "it needs MPI_Win_start");
    window->access = EPOCH_NONE;
    peer_set_clear(&window->targets);
    command_t command = window_command(window, COMMAND_COMPLETE);
    unsigned owed = outstanding_settle(&window->outstanding, ANY_PEER, false);
    return epoch_complete(window, &command, ANY_PEER, owed);
}

static int get_exposed(window_handle_t handle, window_t **window_p)
{
    TRY(window_get(handle, window_p));
    if (!(*window_p)->exposure)
        return fail(SIM_ERR_RMA_SYNC, "it needs MPI_Win_post: no exposure epoch is open on the window");
    return SIM_SUCCESS;
}

static void end_exposure(window_t *window)
{
    command_t command = window_command(window, COMMAND_WIN_WAIT);
    runtime_catch_up();
    if (request_is_complete(window->exposure))
        runtime_post(&command, NULL, NULL);
    else
        runtime_ask(&command, NULL, NULL);
    request_free(window->exposure);
    window->exposure = NULL;
}

int impl_Win_wait(window_handle_t handle)
{
    window_t *window;
    TRY(get_exposed(handle, &window));
    end_exposure(window);
    return SIM_SUCCESS;
}

int impl_Win_test(window_handle_t handle, int *flag)
{
    window_t *window;
    TRY(get_exposed(handle, &window));
    REQUIRE_POINTER(flag);
    runtime_catch_up();
    if (!request_is_complete(window->exposure))
        runtime_poll();
    *flag = request_is_complete(window->exposure);
    if (*flag)
        end_exposure(window);
    return SIM_SUCCESS;
}
