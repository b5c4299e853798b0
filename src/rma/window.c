/* The life of a window. Creation is a barrier, or an allgather of window.exchange bytes. Freeing is a barrier. */
#include "rma/window.h"

#include "engine/collective.h"
#include "rma/flush.h"
#include "rma/lock.h"

#include <inttypes.h>
#include <unistd.h>

/* No machine has this much, and sums of a few such sizes do not overflow. */
#define BEYOND_MEMORY (INT64_C(1) << 56)

static void free_window(void *argument)
{
    window_t *window = argument;
    for (int rank = 0; rank < window->size; rank++) {
        part_t *part = &window->parts[rank];
        g_clear_pointer(&part->attached, g_tree_unref);
        g_clear_pointer(&part->peer_of, g_hash_table_unref);
        g_clear_pointer(&part->posts, g_hash_table_unref);
        g_clear_pointer(&part->targets, g_array_unref);
        g_clear_pointer(&part->posted_to, g_array_unref);
    }
    window->lock_ops->free_state(window->lock_state);
    g_clear_pointer(&window->guards, g_hash_table_unref);
    g_free(window->accumulate_locks);
    g_free(window->parts);
    g_free(window);
}

void window_release(window_t *window)
{
    if (--window->references > 0)
        return;
    source_t *source = window->job->setup.source;
    if (window->memory_span.bytes)
        source->memory->unshare(source, window->memory_span);
    if (window->parts_span.bytes)
        source->memory->unshare(source, window->parts_span);
    comm_release(window->comm);
    job_disown(window->job, window);
}

static window_t *new_window(job_t *job, const comm_t *comm, window_flavor_t flavor)
{
    window_t *window = job_own(job, g_new(window_t, 1), free_window);
    *window = (window_t){.job = job,
                         .comm = comm_reference(comm_duplicate(comm)),
                         .size = comm_size(comm),
                         .number = job->window_count++,
                         .flavor = flavor,
                         .parts = g_new0(part_t, comm_size(comm)),
                         .references = 1,
                         .lone_ranks = true};
    window_choose_profile(window);
    lock_init_window(window);
    return window;
}

static bool open_part(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const profile_t *profile = actor->job->profile;
    membership_t *parent = comm_membership(actor);
    if (command->flavor < 0 || command->flavor >= WINDOW_FLAVOR_COUNT)
        return actor_fail(actor, "there is no such kind of window");
    if (id_table_get(&actor->windows, command->new_object))
        return actor_fail(actor, "window %d is already in use", command->new_object);
    instance_t *instance = instance_enter(actor, parent);
    if (!instance)
        return false;
    if (!instance->product)
        instance_hold(instance, new_window(actor->job, parent->comm, command->flavor), (GDestroyNotify)window_release);

    window_t *window = instance->product;
    part_t *part = &window->parts[parent->rank];
    *part = (part_t){.window = window,
                     .actor = actor,
                     .membership = {window->comm, parent->rank, 0},
                     .hints = command->flags,
                     .base = window->flavor == WINDOW_CREATE ? command->address : 0,
                     .bytes = command->bytes,
                     .unit = window->flavor == WINDOW_DYNAMIC ? 1 : MAX(command->unit, 1)};
    window->references++;
    window->lone_ranks &= actor->alone_on_host;
    id_table_set(&actor->windows, command->new_object, part);
    actor->record.window = window->number;
    actor->subject = part;
    instance_leave(instance);

    actor_charge(actor, profile->window_open);
    collective_time(actor, parent, profile->window_exchange ? COMMAND_ALLGATHER : COMMAND_BARRIER,
                    profile->window_exchange, WAIT_WINDOW_CREATE);
    return true;
}

/* The room that a part takes in the window's memory. Whole pages let a rank map its own part alone. */
static int64_t room_for(const part_t *part, bool may_leave_gaps)
{
    const window_t *window = part->window;
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t bytes = MIN(part->bytes, BEYOND_MEMORY);
    return window->flavor == WINDOW_SHARED && !may_leave_gaps ? bytes : (bytes + page - 1) / page * page;
}

/* Gives the window its memory, and the ranks a table of the parts unless those are all alike. */
static void lay_out(window_t *window)
{
    source_t *source = window->job->setup.source;
    bool allocates = window->flavor == WINDOW_ALLOCATE || window->flavor == WINDOW_SHARED, alike = true;
    bool gaps = true;
    for (int rank = 0; rank < window->size; rank++)
        gaps = gaps && (window->parts[rank].hints & HINT_NONCONTIGUOUS);
    int64_t total = 0;
    for (int rank = 0; rank < window->size; rank++) {
        const part_t *part = &window->parts[rank];
        alike &= part->bytes == window->parts[0].bytes && part->unit == window->parts[0].unit;
        total = MIN(total + (allocates ? room_for(part, gaps) : 0), BEYOND_MEMORY);
    }
    window->laid_out = true;
    window->stride = room_for(&window->parts[0], gaps);
    window->memory = total ? source->memory->share(source, total, &window->memory_span) : NULL;
    window_part_t *table =
        alike ? NULL : source->memory->share(source, window->size * (int64_t)sizeof *table, &window->parts_span);
    window->out_of_memory = (total && !window->memory) || (!alike && !table);

    int64_t offset = 0;
    for (int rank = 0; rank < window->size && !window->out_of_memory; rank++) {
        part_t *part = &window->parts[rank];
        part->mapped = window->memory ? window->memory + offset : NULL;
        if (table)
            table[rank] = (window_part_t){part->bytes, part->unit, offset};
        offset += allocates ? room_for(part, gaps) : 0;
    }
}

static void close_part(actor_t *actor, int32_t id)
{
    part_t *part = id_table_get(&actor->windows, id);
    id_table_set(&actor->windows, id, NULL);
    window_release(part->window);
}

static bool describe_window(actor_t *actor)
{
    const part_t *part = actor->subject;
    window_t *window = part->window;
    if (!job_has_data(actor->job))
        return true;
    if (!window->laid_out)
        lay_out(window);
    if (window->out_of_memory) {
        actor->reply.fault = FAULT_NO_MEMORY;
        close_part(actor, actor->order.command.new_object);
        return true;
    }
    shared_span_t memory = window->memory_span;
    if (window->flavor == WINDOW_ALLOCATE && window->memory)
        memory = (shared_span_t){memory.offset + (part->mapped - window->memory), room_for(part, true)};
    actor->reply.window.memory = memory;
    actor->reply.window.parts = window->parts_span;
    actor->reply.window.stride = window->stride;
    return true;
}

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
    actor->record.peer = window_target(actor)->actor->rank;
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

static bool check_no_epoch(actor_t *actor)
{
    const part_t *part = window_part(actor);
    return !(part->locks || part->locked_all || part->started || part->exposed) ||
           actor_fail(actor, "it frees a window inside an epoch");
}

static bool meet_to_free(actor_t *actor)
{
    collective_time(actor, &window_part(actor)->membership, COMMAND_BARRIER, 0, WAIT_WINDOW_FREE);
    return true;
}

static bool free_part(actor_t *actor)
{
    close_part(actor, actor->order.command.object);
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
    static const step_t creating[] = {open_part, actor_await_due, describe_window, NULL},
                        freeing[] = {window_enter,    check_no_epoch,      flush_send, flush_await, meet_to_free,
                                     actor_await_due, window_report_fault, free_part,  NULL},
                        attaching[] = {window_enter, attach_or_detach, NULL}, naming[] = {window_enter, NULL},
                        hinting[] = {window_enter, set_hints, NULL};
    job->plans[COMMAND_WIN_CREATE] = (plan_t){creating, true, collective_explain};
    job->plans[COMMAND_WIN_FREE] = (plan_t){freeing, true, flush_explain_or_meet};
    job->plans[COMMAND_WIN_ATTACH] = job->plans[COMMAND_WIN_DETACH] = (plan_t){.steps = attaching};
    job->plans[COMMAND_WIN_NAME] = (plan_t){.steps = naming};
    job->plans[COMMAND_WIN_HINTS] = (plan_t){.steps = hinting};
}
