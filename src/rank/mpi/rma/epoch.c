#include "rank/mpi/rma/epoch.h"

#include "command/assertions.h"
#include "rank/mpi/core/misuse.h"

int epoch_read_assertions(assertions_t modes, command_t *command)
{
    const char *misplaced = assertions_misplaced(command->kind, modes.flags);
    if (misplaced)
        return fail(SIM_ERR_ASSERT, "%s is not an assertion of this call", misplaced);
    if (modes.invalid)
        return fail(SIM_ERR_ASSERT, "%d is not a sum of MPI_MODE_ assertions", modes.invalid);
    command->flags |= modes.flags;
    return SIM_SUCCESS;
}

int epoch_refuse(const window_t *window, const char *complaint)
{
    static const char *const states[] = {
        [EPOCH_NONE] = "no access epoch is open on the window",
        [EPOCH_AFTER_FENCE] = "the last synchronization of the window was MPI_Win_fence",
        [EPOCH_FENCE] = "operations since the last MPI_Win_fence need another to complete them",
        [EPOCH_START] = "the epoch of MPI_Win_start is open until MPI_Win_complete",
        [EPOCH_LOCK_ALL] = "the epoch of MPI_Win_lock_all is open until MPI_Win_unlock_all"};
    if (window->access == EPOCH_LOCK)
        return fail(SIM_ERR_RMA_SYNC, "%s: the lock of rank %d is held until MPI_Win_unlock", complaint,
                    peer_set_lowest(&window->targets));
    return fail(SIM_ERR_RMA_SYNC, "%s: %s", complaint, states[window->access]);
}

int epoch_check_no_access(const window_t *window)
{
    if (window->access == EPOCH_NONE || window->access == EPOCH_AFTER_FENCE)
        return SIM_SUCCESS;
    return epoch_refuse(window, "the window is in an access epoch");
}

int epoch_check_no_exposure(const window_t *window)
{
    if (!window->exposure)
        return SIM_SUCCESS;
    return fail(SIM_ERR_RMA_SYNC, "the window is exposed: the epoch of MPI_Win_post is open until MPI_Win_wait");
}

int epoch_check_passive(const window_t *window)
{
    return epoch_is_passive(window) ? SIM_SUCCESS : epoch_refuse(window, "it needs MPI_Win_lock or MPI_Win_lock_all");
}

int epoch_check_target(const window_t *window, int target)
{
    if (window->access == EPOCH_NONE)
        return epoch_refuse(window, "it needs MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
    if (window->access == EPOCH_START && !peer_set_has(&window->targets, target))
        return fail(SIM_ERR_RMA_SYNC, "rank %d is not in the group given to MPI_Win_start", target);
    if (window->access == EPOCH_LOCK && !peer_set_has(&window->targets, target))
        return fail(SIM_ERR_RMA_SYNC, "rank %d is not locked, though rank %d is", target,
                    peer_set_lowest(&window->targets));
    return SIM_SUCCESS;
}

static int reply_error(const reply_t *reply)
{
    if (reply->fault != FAULT_RANGE)
        return request_fault_error(reply->fault);
    return fail(SIM_ERR_RMA_RANGE,
                "an earlier operation needs %ld bytes at %p of rank %d, which are not all attached" MISUSE_HINT,
                reply->miss.bytes, (void *)reply->miss.address, reply->miss.target);
}

int epoch_complete(window_t *window, const command_t *command, int target, unsigned owed)
{
    uint64_t added = window->staged.added;
    bool has_results = owed & OWES_RESULT || runtime_is_concurrent();
    pending_settle(window->pending, target);
    window->completions_under_way++;
    const reply_t *reply = window_ask(window, command);
    window->completions_under_way--;
    if (has_results)
        staged_deliver(&window->staged, target, added);
    return reply_error(reply);
}
