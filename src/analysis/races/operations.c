/* An operation uses its buffers from its call until it is complete at its origin, and its target until it is complete
 * there. One that only reads is complete in both places at once.
 *
 * It is checked at its target as it lands, when the lock or the post before it is known, and so is what it has read.
 * Between fences that is done at the call, since a rank may leave a fence while others' operations are on their way. */
#include "analysis/races/findings.h"
#include "analysis/races/windows.h"
#include "command/checksum.h"

struct race_operation {
    GList node;
    link_t *link; /* until it has landed and is complete at its origin */
    ending_t *local, *remote;
    moment_t start;
    ticks_t *observed;
    layout_step_t *steps;
    uint64_t number, address;
    int64_t bytes;
    uint64_t result_checksum;
    use_t use;
    uint32_t step_count, slot;
    int32_t target;
    uint8_t references;
    bool is_placed : 1, is_checked : 1, fetches : 1, has_landed : 1, has_small_result : 1;
};

race_operation_t *race_operation_keep(race_operation_t *operation)
{
    operation->references++;
    return operation;
}

void race_operation_release(race_operation_t *operation)
{
    if (--operation->references > 0)
        return;
    ending_clear(&operation->local);
    ending_clear(&operation->remote);
    ticks_clear(&operation->start.ticks);
    ticks_clear(&operation->observed);
    g_free(operation->steps);
    g_free(operation);
}

static bool is_pending(const race_operation_t *operation)
{
    return operation->node.data;
}

static side_t *target_of(const race_operation_t *operation)
{
    return &operation->link->origin->window->sides[operation->target];
}

static use_kind_t kind_of(const command_t *command)
{
    if (!command_has(command->kind, TRAIT_ACCUMULATES))
        return command->kind == COMMAND_PUT ? USE_PUT : USE_GET;
    return command->kind != COMMAND_COMPARE_AND_SWAP && command->reduction == REDUCE_NO_OP ? USE_ATOMIC_GET
                                                                                           : USE_ACCUMULATE;
}

static use_t use_at_target(races_t *races, const link_t *link, const command_t *command)
{
    const side_t *origin = link->origin;
    use_t use = races_use_of(races, origin->rank, command, kind_of(command));
    use.window = origin->window->number;
    use.rank = origin->window->sides[command->peer].rank;
    use.epoch = link->is_locked && link->pair.destination == command->peer ? EPOCH_PASSIVE : origin->epoch;
    use.word_bytes = command->bytes <= WORD_BYTES_AT_MOST ? command->bytes : 0;
    if (command_has(command->kind, TRAIT_ACCUMULATES)) {
        use.element = command->element;
        use.reduction = command->kind == COMMAND_COMPARE_AND_SWAP ? REDUCE_REPLACE : command->reduction;
        use.needs_same_op = origin->needs_same_op;
    }
    return use;
}

/* The engine has yet to check the command. A trace tells only how many blocks a datatype has. */
static bool find_place(const races_t *races, race_operation_t *operation, const order_t *order)
{
    const command_t *command = &order->command;
    const side_t *target = target_of(operation);
    size_t step_count = command->list_count / LAYOUT_STEP_WORDS;
    layout_extent_t extent;
    operation->address = (uint64_t)target->base + (uint64_t)command->displacement * (uint64_t)target->unit;
    if (!step_count)
        return job_has_data(races->job) || command->target_blocks <= 1;
    if (step_count > UINT32_MAX || !layout_measure((const layout_step_t *)order->list, step_count, &extent))
        return false;
    operation->steps = g_memdup2(order->list, step_count * sizeof(layout_step_t));
    operation->step_count = step_count;
    return true;
}

static void check_target(races_t *races, race_operation_t *operation, moment_t gate, bool changed)
{
    const link_t *link = operation->link;
    const side_t *target = target_of(operation);
    const use_t *use = &operation->use;
    bool is_timed = use->epoch != EPOCH_FENCE;
    access_t access = {*use,
                       operation->start,
                       gate,
                       link->origin->opened,
                       operation->remote,
                       link->origin->unordered,
                       .is_kept = true,
                       .is_signal = is_timed && changed && !use_only_reads(use),
                       .observes = is_timed && operation->fetches && use->kind != USE_GET};
    if (operation->is_placed)
        conflicts_check(races, &access, target->rank, target->space,
                        (place_t){operation->address, operation->steps, operation->step_count}, operation->bytes);
    operation->observed = access.observed;
}

static use_t use_of_buffer(const race_operation_t *operation, int rank, buffer_role_t role)
{
    const use_t *use = &operation->use;
    return (use_t){
        use->site,          use->window, rank, use->call, role == BUFFER_WRITTEN ? USE_BUFFER_WRITE : USE_BUFFER_READ,
        .epoch = use->epoch};
}

static void check_buffers(races_t *races, race_rank_t *rank, race_operation_t *operation)
{
    int origin = operation->link->origin->rank;
    place_t place;
    for (const note_t *note; (note = notes_take_buffer(&rank->buffers, &place));) {
        access_t access = {use_of_buffer(operation, origin, note->detail), operation->start, .ending = operation->local,
                           .is_kept = true};
        conflicts_check(races, &access, origin, NULL, place, MIN(note->bytes, operation->bytes));
        ticks_clear(&access.observed);
        operation->slot = note->key < MAX_OBJECT_ID ? (uint32_t)note->key : 0;
        operation->has_small_result |=
            note->detail == BUFFER_WRITTEN && !place.steps && note->bytes == operation->use.word_bytes;
    }
    if (operation->slot)
        id_table_set(&rank->slots, (int32_t)operation->slot, operation);
}

static void look_for_polling(races_t *races, side_t *origin, const use_t *use, const command_t *command)
{
    __typeof__(origin->last_read) read = {use->site, command->peer, command->displacement};
    if (use->kind != USE_GET || !use->word_bytes)
        read.peer = ANY_PEER;
    else if (memcmp(&read, &origin->last_read, sizeof read) == 0)
        g_hash_table_add(races->polling_fetches, GUINT_TO_POINTER(use->site));
    origin->last_read = read;
}

void operations_begin(races_t *races, race_rank_t *rank, order_t *order)
{
    const command_t *command = &order->command;
    side_t *origin = side_find(rank, command->object);
    if (!origin || command->peer < 0 || command->peer >= origin->window->size)
        return;
    /* A fence completes all at once, so its operations share one link and one ending. */
    link_t *link = link_find(origin, command->peer);
    bool is_fenced = origin->epoch == EPOCH_FENCE && !(link && link->is_locked);
    if (is_fenced || !link)
        link = link_get(origin, is_fenced ? side_index(origin) : command->peer);
    race_operation_t *operation = g_new(race_operation_t, 1);
    *operation = (race_operation_t){.node.data = operation,
                                    .link = link,
                                    .target = command->peer,
                                    .number = races->operation_count++,
                                    .bytes = command->bytes,
                                    .use = use_at_target(races, link, command),
                                    .references = 2, /* by its link and its label */
                                    .is_checked = link->is_locked ? link->is_checked : origin->is_checked,
                                    .fetches = command_has(command->kind, TRAIT_FETCHES)};
    if ((is_fenced || !use_only_reads(&operation->use)) && !link->ending)
        link->ending = ending_new();
    operation->local = is_fenced && command->request == NO_REQUEST ? ending_keep(link->ending) : ending_new();
    operation->remote = ending_keep(use_only_reads(&operation->use) ? operation->local : link->ending);
    operation->is_placed = find_place(races, operation, order);
    races->unplaced += !operation->is_placed;
    strand_stamp(rank->begun.strand);
    moment_set(&operation->start, strand_release(rank->begun.strand));
    g_queue_push_tail_link(&link->operations, &operation->node);
    link->unlanded++;
    origin->window->unlanded++;
    origin->window->has_operations = true;
    order->label = labels_add(&races->operations, operation);
    if (command->request != NO_REQUEST)
        messages_add_request(rank, command->request, operation);

    look_for_polling(races, origin, &operation->use, command);
    check_buffers(races, rank, operation);
    if (operation->use.epoch == EPOCH_FENCE)
        check_target(races, operation, (moment_t){0}, true);
}

static void catch_up_with_target(races_t *races, const race_operation_t *operation)
{
    const side_t *target = target_of(operation);
    int64_t address = (int64_t)operation->address;
    if (races->ranks[target->rank].is_instrumented)
        notes_catch_up(races, target->space ? target->space : conflicts_resolve(races, target->rank, &address),
                       INT64_MAX);
}

/* Where nobody sees the target's loads and stores, any word may be a flag: see races.c. */
static void guess_at_flags(races_t *races, race_operation_t *operation, bool changed)
{
    race_rank_t *target = &races->ranks[operation->use.rank];
    if (target->is_instrumented)
        return;
    if (changed && !use_only_reads(&operation->use)) {
        if (!moment_knows(operation->start, target->last_signal.own))
            knowledge_add(&target->signals, target->last_signal);
        moment_set(&target->last_signal, operation->start);
    }
    if (operation->fetches)
        moment_add_to(&operation->observed, target->synced);
}

static void land_in_epoch(races_t *races, race_operation_t *operation, bool changed)
{
    link_t *link = operation->link;
    bool is_passive = operation->use.epoch == EPOCH_PASSIVE, may_be_flag = is_passive && operation->use.word_bytes;
    moment_t gate = !operation->is_checked ? (moment_t){0}
                    : is_passive           ? epochs_hold_lock(link)
                                           : link_target(link)->posted;
    moment_set(&link->gate, gate);
    if (may_be_flag && operation->fetches)
        catch_up_with_target(races, operation);
    check_target(races, operation, link->gate, changed);
    if (may_be_flag)
        guess_at_flags(races, operation, changed);
}

static void unlink_operation(races_t *races, race_operation_t *operation)
{
    id_table_t *slots = &races->ranks[operation->link->origin->rank].slots;
    if (operation->slot && id_table_get(slots, operation->slot) == operation)
        id_table_set(slots, (int32_t)operation->slot, NULL);
    g_queue_unlink(&operation->link->operations, &operation->node);
    operation->node.data = NULL;
    race_operation_release(operation);
}

static void drop_label(races_t *races, race_operation_t *operation, uint32_t label)
{
    operation->link->unlanded--;
    operation->link->origin->window->unlanded--;
    labels_remove(&races->operations, label);
    ticks_clear(&operation->start.ticks);
    ending_clear(&operation->remote);
    race_operation_release(operation);
}

void operations_land(races_t *races, uint32_t label, bool changed, const void *result)
{
    race_operation_t *operation = labels_get(&races->operations, label);
    if (!operation)
        return;
    link_t *link = operation->link;
    operation->has_landed = true;
    operation->has_small_result &= result != NULL;
    if (operation->has_small_result)
        operation->result_checksum = checksum_add(0, result, operation->bytes);
    if (operation->use.epoch != EPOCH_FENCE)
        land_in_epoch(races, operation, changed);
    else if (operation->use.kind == USE_GET && operation->local == link->ending && !operation->has_small_result &&
             is_pending(operation))
        unlink_operation(races, operation); /* nothing is left to learn of it */
    drop_label(races, operation, label);
    epochs_note_landed(link);
    link_free_if_idle(link);
}

/* The engine itself changes a result's buffer, some time after the operation has landed. */
void operations_take_change(races_t *races, const race_rank_t *rank, const note_t *note)
{
    const race_operation_t *operation = id_table_get(&rank->slots, (int64_t)note->key);
    if (!operation || operation->local->has_raced)
        return;
    if (note->detail == BUFFER_WRITTEN && operation->has_landed &&
        (!operation->has_small_result || note->address == operation->result_checksum))
        return;
    const strand_t *strand = races_strand(races, operation->start.own);
    race_t race = {.parties = {{use_of_buffer(operation, strand->rank, note->detail), strand->rank, strand->thread},
                               {{.window = NO_WINDOW, .rank = strand->rank, .kind = USE_CHANGE}, .rank = strand->rank}},
                   .clash = CLASH_PLAIN,
                   .is_in_order = true,
                   .bytes = operation->bytes};
    findings_add(races, race, ++races->access_count, NULL, 0);
}

static race_operation_t *first_before(const GList *node, const begun_t *begun)
{
    race_operation_t *operation = node ? node->data : NULL;
    return operation && operation->number < begun->operations ? operation : NULL;
}

void operations_stamp(link_t *link, const begun_t *begun, stamp_t stamp)
{
    for (const GList *node = link->operations.head; first_before(node, begun); node = node->next)
        ending_reach(((race_operation_t *)node->data)->local, stamp);
}

/* Its own thread may find nothing left to complete, and must learn the same. */
static void finish(races_t *races, race_operation_t *operation, strand_t *strand)
{
    strand_t *issuer = races_strand(races, operation->start.own);
    for (int i = 0; operation->fetches && i < 1 + (issuer != strand); i++) {
        strand_acquire(i ? issuer : strand, operation->link->gate);
        strand_learn(i ? issuer : strand, operation->observed);
    }
    unlink_operation(races, operation);
}

void operations_finish(races_t *races, link_t *link, const begun_t *begun)
{
    for (race_operation_t *operation; (operation = first_before(link->operations.head, begun));)
        finish(races, operation, begun->strand);
}

void operation_await(races_t *races, race_operation_t *operation, strand_t *strand)
{
    link_t *link = operation->link;
    ending_reach(operation->local, strand_stamp(strand));
    if (operation->local->at.strand != strand->now.strand)
        strand_acquire(strand, (moment_t){operation->observed, operation->local->at});
    if (!is_pending(operation))
        return;
    if (races->ranks[strand->rank].threads)
        ticks_raise(&link->origin->ends, strand_release(strand).own);
    finish(races, operation, strand);
    link_free_if_idle(link);
}

void operations_check_unlanded(races_t *races)
{
    for (guint label = 1; label <= races->operations.things->len; label++) {
        race_operation_t *operation = labels_get(&races->operations, label);
        if (operation && operation->use.epoch == EPOCH_PASSIVE && !target_of(operation)->has_had_exclusive_lock)
            check_target(races, operation, (moment_t){0}, false);
    }
}

void operations_hold_back(const races_t *races, ticks_t **horizon)
{
    const ticks_t *last = NULL;
    for (guint label = 1; *horizon && label <= races->operations.things->len; label++) {
        const race_operation_t *operation = labels_get(&races->operations, label);
        if (!operation || operation->use.epoch == EPOCH_FENCE || (last && operation->start.ticks == last))
            continue;
        ticks_meet(horizon, operation->start.ticks);
        last = operation->start.ticks;
    }
}

void operations_abandon_unlanded(races_t *races, const race_window_t *window)
{
    for (guint label = 1; window->unlanded > 0; label++) {
        race_operation_t *operation = labels_get(&races->operations, label);
        if (operation && operation->use.window == window->number)
            drop_label(races, operation, label);
    }
}

void operations_abandon(races_t *races, link_t *link)
{
    while (link->operations.head)
        unlink_operation(races, link->operations.head->data);
}
