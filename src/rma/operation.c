/* The start and the end of an operation at its origin. */
#include "rma/operation.h"

#include "engine/chain.h"
#include "engine/loan.h"
#include "rma/direct.h"
#include "rma/flush.h"
#include "rma/lock.h"
#include "rma/pscw.h"
#include "rma/unchanged.h"
#include "rma/watch.h"

#include <inttypes.h>

void operation_free(operation_t *operation)
{
    if (operation->result != operation->small)
        g_free(operation->result);
    g_free(operation->operand);
    g_free(operation->steps);
    pool_give(&operation->peer->origin->window->job->pools[POOL_OPERATION], operation);
}

void operation_complete_locally(operation_t *operation)
{
    if (operation->complete_locally)
        return;
    actor_t *actor = operation->peer->origin->actor;
    if (operation->is_lent)
        operation_end_loan(operation);
    operation->complete_locally = true;
    peer_add_pending(operation->peer, 0, -1);
    actor_note(actor, &operation->message.delays, operation->peer->target->actor->rank);
    if (operation->has_request)
        request_complete(actor, operation->ticket,
                         &(completion_t){.source = ANY_PEER, .tag = ANY_TAG, .fault = operation->fault});
}

static void finish(operation_t *operation)
{
    peer_t *peer = operation->peer;
    actor_t *actor = peer->origin->actor;
    operation_complete_locally(operation);
    actor_note(actor, &operation->message.delays, peer->target->actor->rank);
    operation_free(operation);
    peer_add_pending(peer, -1, 0);
    peer_free_if_idle(peer);
}

static void finish_and_resume(void *argument)
{
    actor_t *actor = ((operation_t *)argument)->peer->origin->actor;
    finish(argument);
    actor_resume(actor);
}

void operation_complete(operation_t *operation)
{
    actor_t *actor = operation->peer->origin->actor;
    if (operation_fetches(operation))
        actor_charge_packing(actor, operation->bytes, operation->origin_blocks);
    /* A request completes once a background server has done its work, and a flush must not return before that. */
    if (operation->has_request && !operation->complete_locally && actor->server_free != &actor->cpu_free)
        job_schedule_after(actor->job, MAX(*actor->server_free, actor_now(actor)), finish_and_resume, operation,
                           chain_of_work(actor, *actor->server_free));
    else
        finish(operation);
}

simtime_t operation_reduction_time(const operation_t *operation)
{
    if (!operation_combines(operation))
        return 0;
    const profile_t *profile = operation_profile(operation);
    int64_t elements = operation_elements(operation);
    int64_t cached = MIN(elements, profile->datatype_cached_size / (int64_t)element_size(operation->element));
    return profile_time_of(profile->datatype_cached_reduce, cached) +
           profile_time_of(profile->datatype_reduce, elements - cached);
}

void operation_count_applied(peer_t *peer, bool in_fence_epoch, const delays_t *delays)
{
    peer->applied++;
    peer->target->incoming -= in_fence_epoch;
    if (in_fence_epoch)
        actor_note(peer->target->actor, delays, peer->origin->actor->rank);
    if (peer->postponed)
        sync_resume_postponed(peer, delays);
}

void operation_tell_landing(const operation_t *operation)
{
    const actor_t *target = operation->peer->target->actor;
    for (observer_t *observer = target->job->observers; observer; observer = observer->next)
        if (observer->operation_landed)
            observer->operation_landed(observer, operation, operation->kind, target->rank);
}

void operation_land(operation_t *operation)
{
    operation_tell_landing(operation);
    operation_apply(operation);
    operation_count_applied(operation->peer, operation->in_fence_epoch, &operation->message.delays);
}

void operation_launch(operation_t *operation)
{
    peer_t *peer = operation->peer;
    const profile_t *profile = operation_profile(operation);
    if (peer->access == ACCESS_DEFERRED) {
        int64_t bytes = MAX(profile->rma_header, 1) + operation_operand_bytes(operation);
        if (operation->path == PATH_SOFTWARE && peer->fragment_bytes + bytes <= profile->message_eager_limit) {
            software_launch(operation, profile->message_eager_limit);
            return;
        }
        flush_peer(peer, SYNC_NONE);
    }
    if (peer->access == ACCESS_REQUESTED)
        operation_list_append(&peer->held, operation);
    else if (operation->path == PATH_NIC)
        rdma_launch(operation);
    else
        software_launch(operation, profile->rma_fragment);
}

void operation_launch_held(peer_t *peer, const delays_t *delays)
{
    peer_set_access(peer, ACCESS_OPEN);
    for (operation_t *operation; (operation = operation_list_take(&peer->held));) {
        operation->message.delays = *delays;
        operation_launch(operation);
    }
}

static bool check_range(actor_t *actor, operation_t *operation, const part_t *target)
{
    const command_t *command = &actor->order.command;
    layout_extent_t extent = {.bytes = command->bytes, .high = command->bytes};
    if (command->list_count &&
        (command->list_count % LAYOUT_STEP_WORDS ||
         !layout_measure((layout_step_t *)actor->order.list, command->list_count / LAYOUT_STEP_WORDS, &extent) ||
         extent.bytes < command->bytes))
        return actor_fail(actor, "its target datatype is malformed");
    int64_t low = 0, high = 0;
    bool overflows = __builtin_mul_overflow(command->displacement, target->unit, &operation->offset) ||
                     __builtin_add_overflow(operation->offset, extent.low, &low) ||
                     __builtin_add_overflow(operation->offset, extent.high, &high);
    /* A trace tells how many blocks a scattered operation has, but not where they are. */
    bool is_placed = job_has_data(actor->job) || command->target_blocks <= 1;
    if (target->window->flavor == WINDOW_DYNAMIC || !is_placed || command->bytes == 0 ||
        (!overflows && low >= 0 && high <= target->bytes))
        return true;
    return actor_fail(actor,
                      "%" PRId64 " bytes at displacement %" PRId64 " miss the %" PRId64 " bytes of rank %d's window",
                      command->bytes, command->displacement, target->bytes, command->peer);
}

static bool check_epoch(actor_t *actor, operation_t *operation, part_t *origin, const peer_t *peer)
{
    /* A live rank's library has checked this. */
    if (origin->started && !job_has_data(actor->job) && !pscw_has_target(origin, actor->order.command.peer))
        return actor_fail(actor, "rank %d is not among the targets of its start", actor->order.command.peer);
    bool passive_or_started = origin->locked_all || (peer && peer->locked) || origin->started;
    operation->in_fence_epoch = !passive_or_started && origin->window->profile->fence_protocol == FENCE_REDUCE_SCATTER;
    return passive_or_started || origin->fenced ||
           actor_fail(actor, "no epoch gives it access to rank %d", actor->order.command.peer);
}

static void charge_issue(actor_t *actor, const operation_t *operation)
{
    const profile_t *profile = actor->job->profile;
    window_flavor_t flavor = operation->peer->origin->window->flavor;
    if (operation->path == PATH_DIRECT && !operation_needs_kernel(operation))
        return;
    bool is_remote = operation->peer->origin != operation->peer->target;
    actor_charge(actor,
                 profile->rma_issue + (is_remote && flavor == WINDOW_CREATE ? profile->window_create_cost : 0) +
                     (is_remote && flavor == WINDOW_DYNAMIC ? profile->window_dynamic_cost : 0) +
                     (operation_accumulates(operation) && operation->path != PATH_NIC ? profile->accumulate_cost : 0));
    if (operation_operand_bytes(operation))
        actor_charge_packing(actor, operation->bytes, operation->origin_blocks);
}

static bool prepare(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    part_t *origin = window_part(actor), *target = window_target(actor);
    operation_t *operation = actor->subject = job_take(actor->job, POOL_OPERATION, sizeof *operation);
    *operation =
        (operation_t){.kind = command->kind,
                      .accumulates = command_has(command->kind, TRAIT_ACCUMULATES),
                      .fetches = command_has(command->kind, TRAIT_FETCHES),
                      .element = command->element,
                      .reduction = command->kind == COMMAND_COMPARE_AND_SWAP ? REDUCE_REPLACE : command->reduction,
                      .has_request = command->request != NO_REQUEST,
                      .label = actor->order.label,
                      .bytes = command->bytes,
                      .origin_blocks = command->blocks,
                      .target_blocks = command->target_blocks,
                      .result_address = command->address};
    peer_t *peer = peer_lookup(origin, target);
    if (!check_epoch(actor, operation, origin, peer) || !check_range(actor, operation, target))
        return false;
    operation->is_lent = loan_is_offered(actor);
    if (job_has_data(actor->job) &&
        command->data_bytes != (operation->is_lent ? 0 : operation_operand_bytes(operation)))
        return actor_fail(actor, "its operand has the wrong size");

    operation->peer = peer = peer ? peer : peer_get(origin, target);
    operation->operand = operation->is_lent ? loan_take(actor) : g_steal_pointer(&actor->order.data);
    operation->steps = g_memdup2(actor->order.list, command->list_count * sizeof(int64_t));
    operation->step_count = command->list_count / LAYOUT_STEP_WORDS;
    message_init(&operation->message, actor, target->actor);
    operation->path = operation_choose_path(operation);
    if (unchanged_check(operation))
        actor->order.command.flags |= FLAG_UNCHANGED;
    operation->is_unchanged = command->flags & FLAG_UNCHANGED;
    if (operation->has_request)
        operation->ticket = request_open(actor);
    for (observer_t *observer = actor->job->observers; observer; observer = observer->next)
        if (observer->operation_started)
            observer->operation_started(observer, operation, actor->rank);
    peer->users++;
    if (origin->locks_on_demand && !peer->holds)
        lock_peer(peer, false);
    return true;
}

/* An accumulate must not overtake earlier ones that went another way. */
static bool keep_order(actor_t *actor)
{
    const operation_t *operation = actor->subject;
    peer_t *peer = operation->peer;
    if (!operation_accumulates(operation) || peer->accumulate_path == PATH_NONE ||
        peer->accumulate_path == operation->path)
        return true;
    if (peer->access != ACCESS_REQUESTED)
        flush_peer(peer, SYNC_FLUSH);
    return false;
}

/* The origin does these two kinds by itself, so it needs the lock first. */
static bool await_access(actor_t *actor)
{
    const operation_t *operation = actor->subject;
    peer_t *peer = operation->peer;
    if (operation->path != PATH_DIRECT && operation->path != PATH_ORIGIN)
        return operation->path != PATH_NIC || rdma_look_up(actor);
    if (peer->access == ACCESS_DEFERRED)
        flush_peer(peer, SYNC_NONE);
    return peer->access == ACCESS_OPEN;
}

static bool issue(actor_t *actor)
{
    operation_t *operation = actor->subject;
    peer_t *peer = operation->peer;
    charge_issue(actor, operation);
    if (peer->origin->window->watches)
        watch_note_start(operation);
    peer_add_pending(peer, 1, 1);
    peer->users--;
    peer->origin->operated_at = ++peer->origin->window->moment;
    /* Its operand and its result each have to be done with. */
    int halves = operation->path == PATH_EXCHANGE ? 2 : 1;
    peer->launched += halves;
    peer->target->incoming += operation->in_fence_epoch ? halves : 0;
    if (operation_accumulates(operation))
        peer->accumulate_path = operation->path;
    if (operation->path == PATH_DIRECT || operation->path == PATH_ORIGIN)
        return actor_branch(actor, operation->path == PATH_DIRECT ? direct_steps : origin_accumulate_steps);
    operation_launch(operation);
    return true;
}

void operation_install(job_t *job)
{
    static const step_t steps[] = {window_enter, prepare, keep_order, await_access, issue, NULL};
    for (int kind = 0; kind < COMMAND_KIND_COUNT; kind++)
        if (command_is_operation(kind))
            job->plans[kind] = (plan_t){steps, false, flush_explain};
}
