/* The life of a window. Creation takes the steps of window.setup. Freeing is a barrier, and unmaps shared memory. */
#include "engine/collective.h"
#include "rma/flush.h"
#include "rma/lock.h"
#include "rma/watch.h"
#include "rma/window_setup.h"

#include <unistd.h>

/* No machine has this much, and sums of a few such sizes do not overflow. */
#define BEYOND_MEMORY (INT64_C(1) << 56)

/* Of the simulated hosts. */
enum { HOST_PAGE_BYTES = 4096 };

static void free_window(void *argument)
{
    window_t *window = argument;
    for (int rank = 0; rank < window->size; rank++) {
        part_t *part = &window->parts[rank];
        g_clear_pointer(&part->attached, g_tree_unref);
        g_clear_pointer(&part->got, g_hash_table_unref);
        g_free(part->targets.ranks);
        g_free(part->posted_to.ranks);
    }
    pairs_clear(&window->peers);
    pairs_clear(&window->posts);
    window->lock_ops->free_state(window->lock_state);
    g_clear_pointer(&window->guards, g_hash_table_unref);
    watches_free(window);
    g_free(window->accumulate_locks);
    free(window->parts);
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

static window_t *new_window(job_t *job, comm_t *comm, window_flavor_t flavor)
{
    size_t bytes = comm_size(comm) * sizeof(part_t);
    window_t *window = job_own(job, g_new(window_t, 1), free_window);
    *window = (window_t){.job = job,
                         .comm = comm_reference(comm_duplicate(comm)),
                         .size = comm_size(comm),
                         .number = job->window_count++,
                         .flavor = flavor,
                         .parts = pages_allocate_zeroed(bytes),
                         .references = 1,
                         .lone_ranks = true,
                         .whole_pages = true};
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
    window->whole_pages &= actor->alone_on_host || part->bytes % HOST_PAGE_BYTES == 0;
    id_table_set(&actor->windows, command->new_object, part);
    actor->record.window = window->number;
    actor->subject = part;
    instance_leave(instance);

    actor_charge(actor, profile->window_open);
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

static bool set_up(actor_t *actor)
{
    static const step_t again[] = {actor_await_due, set_up, describe_window, NULL};
    return !window_setup_advance(actor->subject, comm_membership(actor)) || actor_branch(actor, again);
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
    actor_charge(actor, profile_time_of(actor->job->profile->window_unmap, window_part(actor)->segments));
    close_part(actor, actor->order.command.object);
    return true;
}

void window_life_install(job_t *job)
{
    static const step_t creating[] = {open_part, set_up, describe_window, NULL},
                        freeing[] = {window_enter,    check_no_epoch,      flush_send, flush_await, meet_to_free,
                                     actor_await_due, window_report_fault, free_part,  NULL};
    job->plans[COMMAND_WIN_CREATE] = (plan_t){creating, true, collective_explain};
    job->plans[COMMAND_WIN_FREE] = (plan_t){freeing, true, flush_explain_or_meet};
}
