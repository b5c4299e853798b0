/* What operations do to memory. */
#include "engine/loan.h"
#include "rma/watch.h"

typedef struct {
    const part_t *target;
    uint64_t address;
    miss_t miss;
} attachment_check_t;

static bool block_is_attached(void *context, int64_t offset, int64_t length)
{
    attachment_check_t *check = context;
    check->miss = (miss_t){check->target->membership.rank, length, check->address + offset};
    return window_is_attached(check->target, check->address + offset, length);
}

/* Most lie in one region, which saves a visit to each of perhaps billions of blocks. */
static bool blocks_are_attached(const operation_t *operation, attachment_check_t *check)
{
    layout_extent_t extent = {.high = operation->bytes};
    if (operation->steps)
        layout_measure(operation->steps, operation->step_count, &extent);
    return block_is_attached(check, extent.low, extent.high - extent.low) ||
           (operation->steps && layout_walk(operation->steps, operation->step_count, block_is_attached, check));
}

/* Only the target knows what it has attached. Other windows were checked when the operation was issued. */
static bool is_in_window(const operation_t *operation, miss_t *miss_p)
{
    attachment_check_t check = {.target = operation->peer->target, .address = operation->offset};
    if (check.target->window->flavor != WINDOW_DYNAMIC || blocks_are_attached(operation, &check))
        return true;
    source_t *source = check.target->window->job->setup.source;
    if (source->is_lenient) {
        source_warn(source, "An operation reached memory that was not attached to its dynamic window, or no longer. "
                            "MPI forbids that, and --lenient lets it pass.");
        return true;
    }
    *miss_p = check.miss;
    return false;
}

static void keep_miss(operation_t *operation, miss_t miss)
{
    if (operation->has_request && operation_fetches(operation))
        operation->fault = FAULT_RANGE;
    else if (!operation->peer->origin->miss.bytes)
        operation->peer->origin->miss = miss;
}

static place_t target_place(const operation_t *operation)
{
    return (place_t){operation->peer->target->base + operation->offset, operation->steps, operation->step_count};
}

/* The target's bytes, if the engine has them in one piece. */
static char *in_reach(const operation_t *operation)
{
    char *mapped = operation->peer->target->mapped;
    return mapped && !operation->steps ? mapped + operation->offset : NULL;
}

static void read_target(const operation_t *operation, void *packed)
{
    const part_t *target = operation->peer->target;
    if (in_reach(operation))
        memcpy(packed, in_reach(operation), operation->bytes);
    else if (target->mapped)
        layout_pack(operation->steps, operation->step_count, (uintptr_t)target->mapped + operation->offset, packed,
                    operation->bytes);
    else
        actor_read(target->actor, target_place(operation), packed, operation->bytes);
}

static void write_target(const operation_t *operation, const void *packed)
{
    const part_t *target = operation->peer->target;
    if (in_reach(operation))
        memcpy(in_reach(operation), packed, operation->bytes);
    else if (target->mapped)
        layout_unpack(operation->steps, operation->step_count, (uintptr_t)target->mapped + operation->offset, packed,
                      operation->bytes);
    else
        actor_write(target->actor, target_place(operation), packed, operation->bytes, true);
}

static void combine(const operation_t *operation)
{
    size_t count = operation_elements(operation);
    if (in_reach(operation)) {
        element_reduce(operation->element, operation->reduction, operation->operand, in_reach(operation), count);
        return;
    }
    g_autofree void *values = actor_buffer(operation->peer->target->actor, operation->bytes);
    if (!values)
        return;
    if (operation->result)
        memcpy(values, operation->result, operation->bytes);
    else
        read_target(operation, values);
    element_reduce(operation->element, operation->reduction, operation->operand, values, count);
    write_target(operation, values);
}

static bool keep_old_value(operation_t *operation)
{
    bool fits = operation->bytes <= SMALL_RESULT_BYTES;
    operation->result = fits ? operation->small : actor_buffer(operation->peer->target->actor, operation->bytes);
    if (operation->result)
        read_target(operation, operation->result);
    return operation->result != NULL;
}

static target_bytes_t describe(const operation_t *operation)
{
    const peer_t *peer = operation->peer;
    const part_t *target = peer->target;
    bool has_bounds = target->window->flavor != WINDOW_DYNAMIC;
    return (target_bytes_t){.origin = peer->origin->actor->rank,
                            .target = target->actor->rank,
                            .window = target->window->number,
                            .mapped = target->mapped ? target->mapped + operation->offset : NULL,
                            .address = target->base + operation->offset,
                            .bytes = operation->bytes,
                            .room_before = has_bounds ? operation->offset : 0,
                            .room_after = has_bounds ? target->bytes - operation->offset - operation->bytes : 0,
                            .is_scattered = operation->steps != NULL,
                            .is_passive = peer->locked || peer->origin->locked_all,
                            .writes_back = operation->writes_back,
                            .result_address = operation->result_address};
}

static bool changes_target(const operation_t *operation)
{
    if (operation->kind == COMMAND_COMPARE_AND_SWAP)
        return memcmp(operation->result, (char *)operation->operand + operation->bytes, operation->bytes) == 0;
    return operation_operand_bytes(operation) > 0;
}

void operation_end_loan(operation_t *operation)
{
    operation->operand = loan_end(operation->operand);
    operation->is_lent = false;
}

static void update_target(operation_t *operation)
{
    bool replaces = operation->kind == COMMAND_PUT || operation->reduction == REDUCE_REPLACE;
    if (operation->is_lent && replaces && in_reach(operation)) {
        loan_read(operation->operand, in_reach(operation));
    } else {
        if (operation->is_lent)
            operation_end_loan(operation);
        if (operation->operand && replaces)
            write_target(operation, operation->operand);
        else if (operation->operand)
            combine(operation);
    }
    operation->is_lent = false;
    g_clear_pointer(&operation->operand, g_free);
}

static bool tell_applied(operation_t *operation, bool changed)
{
    bool explains_miss = false;
    for (observer_t *observer = operation->peer->target->window->job->observers; observer; observer = observer->next)
        if (observer->operation_applied)
            explains_miss = observer->operation_applied(observer, operation->label, changed, operation->result);
    operation->label = 0;
    return explains_miss;
}

/* Returns false if it is known to have left the target as it was. */
static bool apply(operation_t *operation, miss_t *miss_p)
{
    const job_t *job = operation->peer->target->window->job;
    if (!job_has_data(job) || operation->bytes == 0 || !is_in_window(operation, miss_p))
        return true;
    source_t *source = job->setup.source;
    target_bytes_t bytes = describe(operation);
    if (operation_fetches(operation) && source->memory->before_fetch)
        source->memory->before_fetch(source, &bytes);
    if (operation_fetches(operation) && !keep_old_value(operation))
        return false;
    bool changes = changes_target(operation);
    if (job->events->chains)
        watch_note(operation, operation_fetches(operation) ? operation->result : NULL, changes);
    if (!changes)
        return false;

    if (source->memory->before_update)
        source->memory->before_update(source, &bytes);
    update_target(operation);
    if (source->memory->after_update)
        source->memory->after_update(source, &bytes);
    return true;
}

void operation_apply(operation_t *operation)
{
    miss_t miss = {0};
    bool changed = apply(operation, &miss),
         is_explained = G_UNLIKELY(operation->label) && tell_applied(operation, changed);
    if (G_LIKELY(!miss.bytes))
        return;
    if (is_explained)
        source_warn(operation->peer->target->window->job->setup.source,
                    "An operation came after its memory was detached, and did nothing. --lenient carries it out.");
    else
        keep_miss(operation, miss);
}

static void write_origin(const operation_t *operation, const void *packed)
{
    actor_write(operation->peer->origin->actor, (place_t){.address = operation->result_address}, packed,
                operation->bytes, false);
}

void operation_deliver(operation_t *operation)
{
    write_origin(operation, operation->result);
}

void operation_copy_through(operation_t *operation)
{
    if (in_reach(operation)) {
        if (operation->peer->target->window->job->events->chains)
            watch_note(operation, in_reach(operation), false);
        write_origin(operation, in_reach(operation));
        if (operation->label)
            tell_applied(operation, false);
        return;
    }
    operation_apply(operation);
    operation_deliver(operation);
}
