/* Operations by loads and stores: PATH_DIRECT. There is no message, and the origin does all inside the call.
 *
 *   shm.direct-cost --> take the accumulate lock --> fetch the first cache line --> copy, reduce --> release
 *
 * The first line stands for all of an operation's: if it has to move, the others follow it from as far away.
 *
 * A rank's own loads and stores are no commands, so they are inferred. It is taken to have used all of its part before
 * each fence and each post, except what a get finds unchanged, and to have used what was put or accumulated there
 * before its own next operation. But an origin that gets a line and then writes it is at work on data, and leaves
 * nothing for the target. */
#include "rma/direct.h"

/* What is kept with a line. */
typedef struct {
    uint64_t accessed_at : 43; /* the window's `moment` */
    uint64_t getter : 20;      /* stands for the origin, if the last access was a get; else 0 */
    uint64_t is_unread : 1;    /* it has a write that its target has yet to read */
} mark_t;
_Static_assert(sizeof(mark_t) == sizeof(uint64_t), "a line keeps one word");

static void follow_target(cache_line_t *line, operation_t *operation)
{
    const part_t *origin = operation->peer->origin, *target = operation->peer->target;
    window_t *window = target->window;
    if (origin->fences > window->fences) {
        window->fences = origin->fences;
        window->fenced_at = ++window->moment;
    }
    mark_t mark;
    memcpy(&mark, line_mark(line), sizeof mark);
    bool is_rewritten = !operation->is_unchanged && mark.accessed_at < MAX(window->fenced_at, target->posted_at);
    if (is_rewritten || (mark.is_unread && mark.accessed_at < target->operated_at)) {
        line_return_home(line);
        mark = (mark_t){0};
    }
    mark_t next = {window->moment, .getter = origin->actor->rank + 1};
    operation->writes_back = mark.getter == next.getter;
    next.is_unread = origin != target && (mark.is_unread || !(operation_fetches(operation) || operation->writes_back));
    if (operation->kind != COMMAND_GET)
        next.getter = 0;
    memcpy(line_mark(line), &next, sizeof next);
}

void direct_charge_access(actor_t *actor, operation_t *operation, simtime_t cached_time)
{
    if (actor_shares_memory(actor) && operation->bytes > 0) {
        hosts_t *hosts = actor->job->setup.hosts;
        const part_t *target = operation->peer->target;
        line_name_t name = part_line(target, (int64_t)((uint64_t)operation->offset / HOST_LINE_BYTES));
        if (!actor->job->setup.leaves_windows_alone)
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
    actor_end_due(actor, operation->message.thread);
    finish(operation);
    actor_note(actor, &delays, NO_RANK);
}

static bool access_memory(actor_t *actor)
{
    static const step_t guarded[] = {actor_await_due, NULL};
    operation_t *operation = actor->subject;
    const profile_t *profile = operation_profile(operation);
    int64_t blocks = MAX(operation->origin_blocks, operation->target_blocks);
    bool needs_kernel = operation_needs_kernel(operation);
    simtime_t cached_time =
        profile_time_at(needs_kernel ? profile->shm_bandwidth : profile->shm_copy_bandwidth, operation->bytes) +
        (blocks > 1 ? profile_time_of(profile->datatype_block, blocks) : 0);
    cached_time = MIN(cached_time, SIMTIME_LIMIT) + operation_reduction_time(operation);
    if (!guard_is_needed(operation)) {
        actor_charge(actor, needs_kernel ? profile->shm_single_copy_cost : profile->shm_direct_cost);
        direct_charge_access(actor, operation, cached_time);
        return true;
    }
    actor_charge(actor, MAX(0, profile->shm_direct_cost + profile->shm_accumulate_cost - profile->shm_accumulate_hold));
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
