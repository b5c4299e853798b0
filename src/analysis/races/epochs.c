/* What each synchronization of a window completes, and what it orders.
 *
 *   fence       completes everywhere, and is a barrier. Under MPI_MODE_NOPRECEDE it only lets operations in
 *   post        comes before the operations that it lets in; their complete comes before the wait, which completes them
 *   unlock      completes everywhere, and comes before the operations under a later lock that excludes this one
 *   flush       completes everywhere, or only at the origin
 *
 * A lock or a start may return before it has been granted. So its rank comes after the last holder, or the post, only
 * once an operation is known to have got there. That is otherwise where the rank can load and store. */
#include "analysis/races/windows.h"

static bool has_peer(const side_t *side, int64_t peer)
{
    return peer >= 0 && peer < side->window->size;
}

static bool can_reach(const side_t *origin, const side_t *target)
{
    return origin == target || origin->window->flavor == WINDOW_SHARED;
}

static void keep_group(group_t *group, const side_t *side, const begun_t *begun)
{
    group->ranks = g_renew(int64_t, group->ranks, begun->command->list_count);
    group->count = 0;
    for (int64_t i = 0; i < begun->command->list_count; i++)
        if (has_peer(side, begun->list[i]))
            group->ranks[group->count++] = begun->list[i];
}

typedef void link_visitor_t(races_t *races, link_t *link, const begun_t *begun);

/* Those that the command is about. */
static void visit_links(races_t *races, const side_t *side, const begun_t *begun, link_visitor_t *visit)
{
    const command_t *command = begun->command;
    if (command_uses(command->kind, USES_PEER) && command->peer != ANY_PEER) {
        link_t *link = link_find(side, command->peer);
        if (link)
            visit(races, link, begun);
        return;
    }
    for (GList *node = side->links.head, *next; node; node = next) {
        next = node->next;
        visit(races, node->data, begun);
    }
}

static void stamp_locally(races_t *races G_GNUC_UNUSED, link_t *link, const begun_t *begun)
{
    operations_stamp(link, begun, strand_stamp(begun->strand));
}

static void stamp_everywhere(races_t *races, link_t *link, const begun_t *begun)
{
    stamp_locally(races, link, begun);
    ending_reach(link->ending, strand_stamp(begun->strand));
    ending_clear(&link->ending);
}

static void finish_link(races_t *races, link_t *link, const begun_t *begun)
{
    const command_t *command = begun->command;
    bool is_remote = command_has(command->kind, TRAIT_PASSIVE) && !(command->flags & FLAG_LOCAL);
    (is_remote ? stamp_everywhere : stamp_locally)(races, link, begun);
    if (is_remote)
        strand_acquire(begun->strand, link->gate);
    operations_finish(races, link, begun);
    if (command->kind == COMMAND_UNLOCK)
        link->is_locked = link->is_held = false;
    link_free_if_idle(link);
}

/* One thread's call may have completed what another's was about to. */
static void share_ends(const races_t *races, side_t *side, strand_t *strand)
{
    if (!races->ranks[side->rank].threads)
        return;
    ticks_raise(&side->ends, strand_release(strand).own);
    strand_learn(strand, side->ends);
}

moment_t epochs_hold_lock(link_t *link)
{
    side_t *target = link_target(link);
    if (link->is_locked && link->is_exclusive && !link->is_held) {
        ticks_join(&target->released, target->shared_released);
        ticks_join(&target->released, target->window->released.all);
        ticks_clear(&target->shared_released);
    }
    link->is_held = link->is_locked;
    return (moment_t){.ticks = target->released};
}

/* Were a lock given up any earlier, its own operations would seem to come after each other. */
void epochs_note_landed(link_t *link)
{
    if (!link->is_unlocking || link->unlanded)
        return;
    side_t *target = link_target(link);
    if (link->is_held)
        moment_add_to(link->is_exclusive ? &target->released : &target->shared_released, link->unlocking);
    link->is_unlocking = false;
    ticks_clear(&link->unlocking.ticks);
}

static void begin_lock(side_t *side, const command_t *command)
{
    link_t *link = link_get(side, command->peer);
    link->is_locked = true;
    link->is_exclusive = command->flags & FLAG_EXCLUSIVE;
    link_target(link)->has_had_exclusive_lock |= link->is_exclusive;
    link->is_checked = !(command->flags & ASSERT_NOCHECK);
}

static void end_lock(const side_t *side, const begun_t *begun)
{
    link_t *link = link_find(side, begun->command->peer);
    if (link && link->is_checked && can_reach(side, link_target(link)))
        strand_acquire(begun->strand, epochs_hold_lock(link));
}

static void begin_unlock(const side_t *side, const begun_t *begun)
{
    link_t *link = link_find(side, begun->command->peer);
    if (!link)
        return;
    moment_set(&link->unlocking, strand_release(begun->strand));
    link->is_unlocking = true;
    epochs_note_landed(link);
}

static void end_lock_all(const side_t *side, strand_t *strand)
{
    const race_window_t *window = side->window;
    strand_learn(strand, side->released);
    for (int i = 0; window->flavor == WINDOW_SHARED && i < window->size; i++)
        strand_learn(strand, window->sides[i].released);
}

static void post(side_t *side, const begun_t *begun)
{
    moment_set(&side->posted, strand_release(begun->strand));
    keep_group(&side->origins, side, begun);
    for (int64_t i = 0; i < side->origins.count; i++)
        link_get(&side->window->sides[side->origins.ranks[i]], side_index(side))->posts++;
}

static void end_start(const side_t *side, strand_t *strand)
{
    for (int64_t i = 0; side->is_checked && i < side->targets.count; i++) {
        const link_t *link = link_find(side, (int)side->targets.ranks[i]);
        if (link && link->posts > 0 && can_reach(side, link_target(link)))
            strand_acquire(strand, link_target(link)->posted);
    }
}

static void begin_complete(side_t *side, strand_t *strand)
{
    for (int64_t i = 0; i < side->targets.count; i++) {
        link_t *link = link_get(side, (int)side->targets.ranks[i]);
        completion_note_t *completion = g_new0(completion_note_t, 1);
        moment_set(&completion->moment, strand_release(strand));
        completion->ending = g_steal_pointer(&link->ending);
        link->completions = g_slist_append(link->completions, completion);
        link->posts--;
    }
    side->targets.count = 0;
}

static void end_wait(side_t *side, strand_t *strand)
{
    for (int64_t i = 0; i < side->origins.count; i++) {
        link_t *link = link_find(&side->window->sides[side->origins.ranks[i]], side_index(side));
        if (!link || !link->completions)
            continue;
        completion_note_t *completion = link->completions->data;
        link->completions = g_slist_remove(link->completions, completion);
        strand_acquire(strand, completion->moment);
        ending_reach(completion->ending, strand_stamp(strand));
        completion_note_free(completion);
        link_free_if_idle(link);
    }
    side->origins.count = 0;
}

static void end_fence(side_t *side, const begun_t *begun)
{
    if (begun->command->flags & ASSERT_NOPRECEDE && side->window->flavor != WINDOW_SHARED)
        ticks_join(&side->opened, meeting_knowledge(begun->meeting));
    else
        meeting_teach(begun->meeting, begun->strand);
}

/* Others may go on before a call that ends an epoch has returned, so its operations end as it begins. */
void epochs_begin(races_t *races, begun_t *begun)
{
    const command_t *command = begun->command;
    command_kind_t kind = command->kind;
    side_t *side = side_find(&races->ranks[begun->strand->rank], command->object);
    if (!side)
        return;
    if (kind == COMMAND_WIN_FREE || (command_has(kind, TRAIT_COMPLETES) && kind != COMMAND_FLUSH)) {
        visit_links(races, side, begun, kind == COMMAND_COMPLETE ? stamp_locally : stamp_everywhere);
        share_ends(races, side, begun->strand);
    }
    race_window_t *window = side->window;
    if (kind == COMMAND_FENCE || kind == COMMAND_WIN_FREE)
        begun->meeting = meeting_enter(races, window->context, side->meetings++, window->size, begun->strand);
    if (kind == COMMAND_START || kind == COMMAND_LOCK_ALL) {
        side->epoch = kind == COMMAND_START ? EPOCH_PSCW : EPOCH_PASSIVE;
        side->is_checked = !(command->flags & ASSERT_NOCHECK);
    }
    if (kind == COMMAND_POST)
        post(side, begun);
    else if (kind == COMMAND_START)
        keep_group(&side->targets, side, begun);
    else if (kind == COMMAND_COMPLETE)
        begin_complete(side, begun->strand);
    else if (kind == COMMAND_LOCK && has_peer(side, command->peer))
        begin_lock(side, command);
    else if (kind == COMMAND_UNLOCK)
        begin_unlock(side, begun);
    else if (kind == COMMAND_UNLOCK_ALL && side->is_checked)
        knowledge_add(&window->released, strand_release(begun->strand));
}

void epochs_end(races_t *races, const begun_t *begun)
{
    command_kind_t kind = begun->command->kind;
    side_t *side = side_find(&races->ranks[begun->strand->rank], begun->command->object);
    if (!side)
        return;
    if (kind == COMMAND_FENCE)
        end_fence(side, begun);
    else if (kind == COMMAND_START)
        end_start(side, begun->strand);
    else if (kind == COMMAND_WIN_WAIT)
        end_wait(side, begun->strand);
    else if (kind == COMMAND_LOCK)
        end_lock(side, begun);
    else if (kind == COMMAND_LOCK_ALL && side->is_checked)
        end_lock_all(side, begun->strand);
    else if (kind == COMMAND_COMPLETE || kind == COMMAND_UNLOCK_ALL)
        side->epoch = EPOCH_FENCE;
    if (command_has(kind, TRAIT_COMPLETES)) {
        visit_links(races, side, begun, finish_link);
        share_ends(races, side, begun->strand);
    }
}
