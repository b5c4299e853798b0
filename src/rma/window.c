/* What every command on a window checks first, attached memory, names and hints. */
#include "rma/window.h"

#include <inttypes.h>

static bool check_peer(actor_t *actor, const window_t *window, int64_t rank)
{
    return (rank >= 0 && rank < window->size) ||
           actor_fail(actor, "there is no rank %" PRId64 " among the window's %d", rank, window->size);
}

bool window_enter(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const part_t *part = window_part(actor);
    if (!part)
        return actor_fail(actor, "there is no window %d", command->object);
    const window_t *window = part->window;
    command_kind_t kind = command->kind;
    actor->record.window = window->number;
    for (int64_t i = 0; (kind == COMMAND_POST || kind == COMMAND_START) && i < command->list_count; i++)
        if (!check_peer(actor, window, actor->order.list[i]))
            return false;
    if (!command_is_operation(kind) && kind != COMMAND_LOCK && kind != COMMAND_UNLOCK &&
        (kind != COMMAND_FLUSH || command->peer == ANY_PEER))
        return true;
    if (!check_peer(actor, window, command->peer))
        return false;
    actor->record.peer = comm_world_rank(window->comm, command->peer);
    return true;
}

bool window_report_fault(actor_t *actor)
{
    part_t *part = window_part(actor);
    if (part->miss.bytes && actor->order.command.flags & FLAG_AWAITED) {
        actor->reply.fault = FAULT_RANGE;
        actor->reply.miss = part->miss;
        part->miss.bytes = 0;
    }
    return true;
}

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool attach_or_detach(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    part_t *part = window_part(actor);
    if (part->window->flavor != WINDOW_DYNAMIC)
        return actor_fail(actor, "the window is not dynamic");
    if (!part->attached)
        part->attached = g_tree_new(compare_addresses);
    if (command->kind == COMMAND_WIN_DETACH)
        g_tree_remove(part->attached, GSIZE_TO_POINTER(command->address));
    else if (command->bytes)
        g_tree_insert(part->attached, GSIZE_TO_POINTER(command->address), GSIZE_TO_POINTER(command->bytes));
    return true;
}

bool window_is_attached(const part_t *part, uint64_t address, int64_t bytes)
{
    /* Regions that touch count as one. */
    for (uint64_t end = address + bytes; part->attached && address < end;) {
        GTreeNode *above = g_tree_upper_bound(part->attached, GSIZE_TO_POINTER(address));
        GTreeNode *region = above ? g_tree_node_previous(above) : g_tree_node_last(part->attached);
        uint64_t region_end =
            region ? GPOINTER_TO_SIZE(g_tree_node_key(region)) + GPOINTER_TO_SIZE(g_tree_node_value(region)) : 0;
        if (region_end <= address)
            break;
        if (region_end >= end)
            return true;
        address = region_end;
    }
    return false;
}

static bool set_hints(actor_t *actor)
{
    window_part(actor)->hints = actor->order.command.flags;
    return true;
}

void window_install(job_t *job)
{
    static const step_t attaching[] = {window_enter, attach_or_detach, NULL}, naming[] = {window_enter, NULL},
                        hinting[] = {window_enter, set_hints, NULL};
    job->plans[COMMAND_WIN_ATTACH] = job->plans[COMMAND_WIN_DETACH] = (plan_t){.steps = attaching};
    job->plans[COMMAND_WIN_NAME] = (plan_t){.steps = naming};
    job->plans[COMMAND_WIN_HINTS] = (plan_t){.steps = hinting};
}
