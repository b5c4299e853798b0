/* Passive-target synchronization: locks, flushes and MPI_Win_sync. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/misuse.h"
#include "rank/mpi/rma/epoch.h"

#include <stdatomic.h>

static int check_may_lock_own_part(const window_t *window)
{
    if (hints_forbid_locks(&window->hints))
        return misuse(SIM_ERR_RMA_SYNC, "this rank gave the window the hint no_locks=true");
    if (window->exposure)
        return misuse(SIM_ERR_RMA_SYNC, "the window is exposed: the epoch of MPI_Win_post is open until MPI_Win_wait");
    return SIM_SUCCESS;
}

/* A lock on any rank may guard loads and stores. */
static void take_lock(const window_t *window, const command_t *command)
{
    if (!(command->flags & ASSERT_NOCHECK))
        window_ask(window, command);
    else
        runtime_post(command, NULL, NULL);
}

static void open_epoch(window_t *window, const command_t *command)
{
    window->access = EPOCH_LOCK;
    if (!peer_set_add(&window->targets, command->peer))
        heap_exhausted();
    take_lock(window, command);
}

static int close_epoch(window_t *window, int rank)
{
    peer_set_remove(&window->targets, rank);
    peer_set_remove(&window->strays, rank);
    if (!window->targets.count)
        window->access = EPOCH_NONE;
    command_t command = window_command(window, COMMAND_UNLOCK);
    command.peer = rank;
    unsigned owed = outstanding_settle(&window->outstanding, rank, false);
    return epoch_complete(window, &command, rank, owed);
}

static int misuse_unlocked(const window_t *window, int target)
{
    return misuse(SIM_ERR_RMA_SYNC, "rank %d is not locked, though rank %d is", target,
                  peer_set_lowest(&window->targets));
}

int epoch_admit_target(window_t *window, int target)
{
    if (window->access != EPOCH_LOCK || peer_set_has(&window->targets, target))
        return epoch_check_target(window, target);
    TRY(misuse_unlocked(window, target));
    if (!peer_set_add(&window->strays, target))
        heap_exhausted();
    command_t command = window_command(window, COMMAND_LOCK);
    command.peer = target;
    command.flags = ASSERT_NOCHECK;
    open_epoch(window, &command);
    return SIM_SUCCESS;
}

int impl_Win_lock(int type, int rank, assertions_t modes, window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    if (type != SIM_LOCK_SHARED && type != SIM_LOCK_EXCLUSIVE)
        return fail(SIM_ERR_LOCKTYPE, "%d is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", type);
    TRY(window_check_rank(window, rank));
    command_t command = window_command(window, COMMAND_LOCK);
    command.peer = rank;
    command.flags = type == SIM_LOCK_EXCLUSIVE ? FLAG_EXCLUSIVE : 0;
    TRY(epoch_read_assertions(modes, &command));
    if (rank == SIM_PROC_NULL)
        return SIM_SUCCESS;
    if (window->access != EPOCH_LOCK)
        TRY(epoch_check_no_access(window));
    else if (peer_set_has(&window->strays, rank))
        TRY(close_epoch(window, rank));
    else if (peer_set_has(&window->targets, rank))
        return fail(SIM_ERR_RMA_SYNC, "this rank already holds the lock of rank %d", rank);
    if (rank == window->group->own_rank)
        TRY(check_may_lock_own_part(window));
    open_epoch(window, &command);
    return SIM_SUCCESS;
}

int impl_Win_unlock(int rank, window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(window_check_rank(window, rank));
    if (rank == SIM_PROC_NULL)
        return SIM_SUCCESS;
    if (window->access != EPOCH_LOCK)
        return epoch_refuse(window, "it needs MPI_Win_lock");
    TRY(epoch_check_target(window, rank));
    TRY(close_epoch(window, rank));
    while (window->strays.count && window->strays.count == window->targets.count)
        TRY(close_epoch(window, peer_set_lowest(&window->strays)));
    return SIM_SUCCESS;
}

int impl_Win_lock_all(assertions_t modes, window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    command_t command = window_command(window, COMMAND_LOCK_ALL);
    TRY(epoch_read_assertions(modes, &command));
    TRY(epoch_check_no_access(window));
    TRY(check_may_lock_own_part(window));
    window->access = EPOCH_LOCK_ALL;
    take_lock(window, &command);
    return SIM_SUCCESS;
}

int impl_Win_unlock_all(window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    if (window->access != EPOCH_LOCK_ALL)
        return epoch_refuse(window, "it needs MPI_Win_lock_all");
    window->access = EPOCH_NONE;
    command_t command = window_command(window, COMMAND_UNLOCK_ALL);
    return epoch_complete(window, &command, ANY_PEER, outstanding_settle(&window->outstanding, ANY_PEER, false));
}

static int flush(window_t *window, int target, bool only_locally)
{
    TRY(epoch_check_passive(window));
    bool is_locked = target == ANY_PEER || window->access != EPOCH_LOCK || peer_set_has(&window->targets, target);
    if (!is_locked)
        TRY(misuse_unlocked(window, target));
    unsigned owed = outstanding_settle(&window->outstanding, target, only_locally);
    /* Another thread's flush may have taken over what is owed, and not be done. */
    if (!is_locked || (!owed && !window->completions_under_way)) {
        if (is_locked && runtime_allows_threads())
            notes_add((note_t){NOTE_FLUSH, .key = handle_index(window->object.handle)});
        runtime_poll_window(&window->last_row);
        return SIM_SUCCESS;
    }
    command_t command = window_command(window, COMMAND_FLUSH);
    command.peer = target;
    command.flags = only_locally ? FLAG_LOCAL : 0;
    return epoch_complete(window, &command, target, owed);
}

static int flush_one(int rank, window_handle_t handle, bool only_locally)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(window_check_rank(window, rank));
    return rank == SIM_PROC_NULL ? SIM_SUCCESS : flush(window, rank, only_locally);
}

static int flush_all(window_handle_t handle, bool only_locally)
{
    window_t *window;
    TRY(window_get(handle, &window));
    return flush(window, ANY_PEER, only_locally);
}

int impl_Win_flush(int rank, window_handle_t handle)
{
    return flush_one(rank, handle, false);
}

int impl_Win_flush_local(int rank, window_handle_t handle)
{
    return flush_one(rank, handle, true);
}

int impl_Win_flush_all(window_handle_t handle)
{
    return flush_all(handle, false);
}

int impl_Win_flush_local_all(window_handle_t handle)
{
    return flush_all(handle, true);
}

int impl_Win_sync(window_handle_t handle)
{
    window_t *window;
    TRY(window_get(handle, &window));
    TRY(epoch_check_passive(window));
    atomic_thread_fence(memory_order_seq_cst);
    notes_sync();
    runtime_poll();
    return SIM_SUCCESS;
}
