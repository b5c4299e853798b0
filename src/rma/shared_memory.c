/* Under shm.windows=shared-memory, an allocated or shared window whose ranks are all on one host has protocols of its
 * own, as in Open MPI's osc/sm: loads and stores, a spinlock for accumulates, ticket locks, a barrier for a fence, and
 * atomics for post and complete. Such a window has a profile that says so. */
#include "rma/window.h"

static profile_t *derive_profile(const profile_t *general)
{
    profile_t *profile = g_memdup2(general, sizeof *general);
    profile->shm_direct = DIRECT_ALL;
    profile->shm_accumulate_lock = GUARD_SPINLOCK;
    profile->rma_completion = COMPLETION_ACK;
    profile->rma_fragment = 0;
    profile->lock_protocol = LOCK_TICKET;
    profile->lock_all = LOCK_ALL_SEQUENTIAL;
    profile->fence_protocol = FENCE_BARRIER;
    profile->pscw_protocol = PSCW_ATOMIC;
    profile->pscw_start = START_BLOCKS;
    profile->lock_cost = profile->lock_unlock_cost = profile->flush_cost = profile->fence_cost =
        profile->pscw_start_cost = profile->pscw_wait_cost = general->shm_sync_cost;
    profile->lock_cost += general->shm_lock_cost;
    profile->lock_unlock_cost += general->shm_lock_cost;
    profile->lock_exclusive_unlock_cost = 0;
    return profile;
}

static bool is_on_one_host(const window_t *window)
{
    for (int rank = 1; rank < window->size; rank++)
        if (!job_same_host(window->job, comm_world_rank(window->comm, 0), comm_world_rank(window->comm, rank)))
            return false;
    return true;
}

void window_choose_profile(window_t *window)
{
    job_t *job = window->job;
    window->in_shared_memory =
        job->profile->shm_windows == WINDOWS_SHARED_MEMORY && window_is_allocated(window) && is_on_one_host(window);
    if (window->in_shared_memory && !job->shared_memory_profile)
        job->shared_memory_profile = job_own(job, derive_profile(job->profile), g_free);
    window->profile = window->in_shared_memory ? job->shared_memory_profile : job->profile;
}
