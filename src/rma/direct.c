/* Operations by loads and stores: PATH_DIRECT. There is no message, and the origin does all inside the call.
 *
 *   shm.direct-cost --> take the accumulate lock --> fetch the first cache line --> copy, reduce --> release
 *
 * The first line stands for all of an operation's: if it has to move, the others follow it from as far away.
 *
 * A rank's own loads and stores are no commands, so they are inferred. It is taken to have used all of its part before
 * each fence and each post, and to have used what was put or accumulated there before its own next operation. */
#include "rma/direct.h"

/* A line's mark is the window's `moment` at its last access, and a bit for a write that its target has yet to read. */
static void follow_target(cache_line_t *line, const operation_t *operation)
{
    const part_t *origin = operation->peer->origin, *target = operation->peer->target;
    window_t *window = target->window;
    if (origin->fences > window->fences) {
        window->fences = origin->fences;
        window->fenced_at = ++window->moment;
    }
    uint64_t *mark = line_mark(line), accessed_at = *mark >> 1;
    bool is_unread = *mark & 1;
    if (accessed_at < MAX(window->fenced_at, target->posted_at) || (is_unread && accessed_at < target->operated_at)) {
        line_return_home(line);
        is_unread = false;
    }
    *mark = window->moment << 1 | (origin != target && (is_unread || !operation_fetches(operation)));
}

void direct_charge_access(actor_t *actor, const operation_t *operation, simtime_t cached_time)
{
    if (actor_shares_memory(actor) && operation->bytes > 0) {
        hosts_t *hosts = actor->job->setup.hosts;
        const part_t *target = operation->peer->target;
        line_name_t name = part_line(target, (int64_t)((uint64_t)operation->offset / HOST_LINE_BYTES));
        follow_target(host_line(hosts, name), operation);
        simtime_t latency = actor_charge_line(actor, name, operation_operand_bytes(operation) > 0);
        simtime_t streaming = host_stream_time(hosts, actor_endpoint(actor), latency, operation->bytes);
        cached_time = MAX(cached_time, streaming);
    }
    actor_charge_memory(actor, operation->bytes, operation_combines(operation) ? TRAFFIC_REDUCTION : TRAFFIC_COPY,
                        cached_time);
}

static void finish(operation_t *operation)
{
    actor_t *target = operation->peer->target->actor;
    operation_land(operation);
    operation_deliver(operation);
    operation->origin_blocks = 0;
    operation_complete(operation);
    if (target->blocked)
        actor_resume_at(target, actor_now(target));
}

static void finish_guarded(operation_t *operation)
{
    actor_t *actor = operation->peer->origin->actor;
    delays_t delays = operation->message.delays;
    finish(operation);
    actor_note(actor, &delays, NO_RANK);
    actor->due--;
}

static bool access_memory(actor_t *actor)
{
    static const step_t guarded[] = {actor_await_due, NULL};
    operation_t *operation = actor->subject;
    const profile_t *profile = operation_profile(operation);
    int64_t blocks = MAX(operation->origin_blocks, operation->target_blocks);
    simtime_t cached_time = profile_time_at(profile->shm_copy_bandwidth, operation->bytes) +
                            (blocks > 1 ? profile_time_of(profile->datatype_block, blocks) : 0);
    cached_time = MIN(cached_time, SIMTIME_LIMIT) + operation_reduction_time(operation);
    if (!guard_is_needed(operation)) {
        actor_charge(actor, profile->shm_direct_cost);
        direct_charge_access(actor, operation, cached_time);
        return true;
    }
    actor_charge(actor, MAX(0, profile->shm_direct_cost - guard_hold_time(profile)));
    actor->due++;
    guard_run(actor, operation, cached_time, finish_guarded);
    return actor_branch(actor, guarded);
}

static bool finish_unguarded(actor_t *actor)
{
    finish(actor->subject);
    return true;
}

const step_t direct_steps[] = {access_memory, finish_unguarded, NULL};
