/* Fences.
 *
 *   barrier                              reduce-scatter
 *   wait until own operations are done   send the open fragments
 *   barrier                              reduce-scatter: each rank learns how many operations it gets
 *                                        wait until those are applied, and own results have come
 *                                        barrier
 *
 * Only the second heeds assertions. MPI_MODE_NOPRECEDE leaves its barrier alone, and under fence.nosucceed=skip
 * MPI_MODE_NOSUCCEED drops that barrier. */
#include "engine/collective.h"
#include "rma/flush.h"

enum { COUNT_BYTES = 4 };

static bool start_barrier(actor_t *actor)
{
    collective_time(actor, &window_part(actor)->membership, COMMAND_BARRIER, 0, WAIT_FENCE);
    return true;
}

static bool exchange_counts(actor_t *actor)
{
    part_t *part = window_part(actor);
    for (GList *link = part->peers.head; link; link = link->next)
        flush_peer(link->data, SYNC_NONE);
    collective_time(actor, &part->membership, COMMAND_REDUCE_SCATTER, COUNT_BYTES, WAIT_FENCE);
    return true;
}

static bool await_counted(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->incoming || part->pending_local)
        return false;
    flush_forget_unconfirmed(part);
    return true;
}

static bool start_barrier_if_needed(actor_t *actor)
{
    return (window_profile(actor)->fence_nosucceed == NOSUCCEED_SKIP &&
            (actor->order.command.flags & ASSERT_NOSUCCEED)) ||
           start_barrier(actor);
}

static bool begin_fence(actor_t *actor)
{
    static const step_t counting[] = {exchange_counts, actor_await_due,     await_counted, start_barrier_if_needed,
                                      actor_await_due, window_report_fault, NULL};
    static const step_t opening[] = {flush_send,      flush_await,         start_barrier_if_needed,
                                     actor_await_due, window_report_fault, NULL};
    const profile_t *profile = window_profile(actor);
    uint32_t flags = actor->order.command.flags;
    part_t *part = window_part(actor);
    if (part->locks || part->locked_all || part->started || part->exposed)
        return actor_fail(actor, "it calls a fence inside another epoch");
    part->fenced = !(flags & ASSERT_NOSUCCEED);
    part->fences++;
    actor_charge(actor, profile->fence_cost);
    if (profile->fence_protocol == FENCE_BARRIER)
        return true;
    return actor_branch(actor, flags & ASSERT_NOPRECEDE ? opening : counting);
}

void fence_install(job_t *job)
{
    static const step_t steps[] = {window_enter,  begin_fence,     flush_send,          flush_await,
                                   start_barrier, actor_await_due, window_report_fault, NULL};
    job->plans[COMMAND_FENCE] = (plan_t){steps, true, flush_explain_or_meet};
}
