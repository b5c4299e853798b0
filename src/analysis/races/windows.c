/* The life of a window, and of its links. */
#include "analysis/races/windows.h"

#include "rma/window.h"

link_t *link_find(const side_t *origin, int target)
{
    return pairs_find(&origin->window->links, side_index(origin), target);
}

link_t *link_get(side_t *origin, int target)
{
    link_t *link = link_find(origin, target);
    if (link)
        return link;
    link = g_new(link_t, 1);
    *link =
        (link_t){.pair = {.source = side_index(origin), .destination = target}, .node.data = link, .origin = origin};
    pairs_add(&origin->window->links, &link->pair);
    g_queue_push_tail_link(&origin->links, &link->node);
    return link;
}

void completion_note_free(void *argument)
{
    completion_note_t *completion = argument;
    ticks_clear(&completion->moment.ticks);
    ending_clear(&completion->ending);
    g_free(completion);
}

static void free_link(link_t *link)
{
    pairs_remove(&link->origin->window->links, &link->pair);
    g_queue_unlink(&link->origin->links, &link->node);
    ending_clear(&link->ending);
    ticks_clear(&link->gate.ticks);
    ticks_clear(&link->unlocking.ticks);
    g_slist_free_full(link->completions, completion_note_free);
    g_free(link);
}

void link_free_if_idle(link_t *link)
{
    if (!link->operations.head && !link->ending && !link->completions && !link->unlanded && !link->posts &&
        !link->is_locked)
        free_link(link);
}

/* A trace has no addresses, so there each part is a space of its own. */
static side_t describe_side(races_t *races, race_window_t *window, const part_t *part)
{
    side_t side = {window, part->actor->rank, (int64_t)part->base, part->bytes, part->unit, .epoch = EPOCH_FENCE};
    bool is_live = job_has_data(races->job);
    side.own_space = space_new(&races->history, window->number, side.rank);
    if (window->flavor == WINDOW_SHARED && is_live) {
        side.space = &window->space;
        side.base = part->mapped ? part->mapped - part->window->memory : 0;
    } else if (window->flavor == WINDOW_ALLOCATE || (window->flavor != WINDOW_DYNAMIC && !is_live)) {
        side.space = &window->sides[part->membership.rank].own_space;
    }
    return side;
}

static race_window_t *find_or_add(races_t *races, const window_t *made)
{
    race_window_t *window = g_hash_table_lookup(races->windows, GINT_TO_POINTER(made->number));
    if (window)
        return window;
    window = g_malloc(sizeof *window + made->size * sizeof(side_t));
    *window =
        (race_window_t){made->number, made->size,          made->size,
                        made->flavor, made->comm->context, .space = space_new(&races->history, made->number, NO_RANK)};
    for (int i = 0; i < made->size; i++)
        window->sides[i] = describe_side(races, window, &made->parts[i]);
    g_hash_table_insert(races->windows, GINT_TO_POINTER(made->number), window);
    return window;
}

static void clear_side(races_t *races, side_t *side)
{
    while (side->links.head) {
        operations_abandon(races, side->links.head->data);
        free_link(side->links.head->data);
    }
    space_clear(&races->history, &side->own_space);
    ticks_clear(&side->released);
    ticks_clear(&side->shared_released);
    ticks_clear(&side->posted.ticks);
    ticks_clear(&side->opened);
    ticks_clear(&side->ends);
    g_clear_pointer(&side->attached, g_hash_table_unref);
    g_free(side->origins.ranks);
    g_free(side->targets.ranks);
}

void windows_free(races_t *races, race_window_t *window)
{
    operations_abandon_unlanded(races, window);
    for (int i = 0; i < window->size; i++)
        clear_side(races, &window->sides[i]);
    pairs_clear(&window->links);
    space_clear(&races->history, &window->space);
    knowledge_clear(&window->released);
    knowledge_clear(&window->done);
    g_free(window->name);
    g_free(window);
}

/* No operation can reach a rank before that has made the window. But that call need not be a barrier. */
static void open_side(races_t *races, const begun_t *begun)
{
    race_rank_t *rank = &races->ranks[begun->strand->rank];
    const part_t *part = id_table_get(&races->job->actors[begun->strand->rank].windows, begun->command->new_object);
    if (!part)
        return;
    race_window_t *window = find_or_add(races, part->window);
    side_t *side = &window->sides[part->membership.rank];
    side->opened = ticks_keep(meeting_knowledge(begun->meeting));
    side->needs_same_op = begun->command->flags & HINT_SAME_OP;
    id_table_set(&rank->sides, begun->command->new_object, side);
    if (window->flavor == WINDOW_SHARED && window->size > 1)
        rank->shared_windows = g_slist_prepend(rank->shared_windows, window);
}

static void close_side(races_t *races, const begun_t *begun, side_t *side)
{
    race_rank_t *rank = &races->ranks[side->rank];
    race_window_t *window = side->window;
    meeting_teach(begun->meeting, begun->strand);
    for (guint i = rank->mappings ? rank->mappings->len : 0; i-- > 0;)
        if (g_array_index(rank->mappings, mapping_t, i).space == side->space)
            g_array_remove_index(rank->mappings, i);
    rank->shared_windows = g_slist_remove(rank->shared_windows, window);
    id_table_set(&rank->sides, begun->command->object, NULL);
    if (--window->users > 0)
        return;
    g_hash_table_remove(races->windows, GINT_TO_POINTER(window->number));
    windows_free(races, window);
}

static void attach_or_detach(races_t *races, const begun_t *begun, side_t *side)
{
    const command_t *command = begun->command;
    bool attaches = command->kind == COMMAND_WIN_ATTACH;
    void *address = GSIZE_TO_POINTER(command->address);
    if (!side->attached)
        side->attached = g_hash_table_new(NULL, NULL);
    int64_t bytes = attaches ? command->bytes : (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(side->attached, address));
    if (attaches)
        g_hash_table_insert(side->attached, address, GSIZE_TO_POINTER(bytes));
    else
        g_hash_table_remove(side->attached, address);
    use_t use = races_use_of(races, side->rank, command, attaches ? USE_ATTACH : USE_DETACH);
    use.window = side->window->number;
    conflicts_check_now(races, begun->strand, use, true, (place_t){.address = command->address}, bytes);
}

void windows_begin(races_t *races, race_rank_t *rank, const order_t *order)
{
    const command_t *command = &order->command;
    begun_t *begun = &rank->begun;
    side_t *side = command->kind == COMMAND_WIN_CREATE ? NULL : side_find(rank, command->object);
    if (command->kind == COMMAND_WIN_CREATE)
        begun->meeting = meeting_enter_on_comm(races, begun->strand->rank, begun->strand);
    if (!side)
        return;
    race_window_t *window = side->window;
    if (command->kind == COMMAND_WIN_FREE)
        epochs_begin(races, begun);
    else if (command->kind == COMMAND_WIN_HINTS)
        side->needs_same_op = command->flags & HINT_SAME_OP;
    else if (command->kind != COMMAND_WIN_NAME)
        attach_or_detach(races, begun, side);
    else if (!window->name && order->data)
        window->name = g_utf8_make_valid(order->data, command->data_bytes);
}

void windows_end(races_t *races, const begun_t *begun)
{
    if (begun->command->kind == COMMAND_WIN_CREATE)
        open_side(races, begun);
    else if (begun->command->kind == COMMAND_WIN_FREE && begun->meeting)
        close_side(races, begun, side_find(&races->ranks[begun->strand->rank], begun->command->object));
}

void windows_take_note(race_rank_t *rank, const note_t *note)
{
    side_t *side = side_find(rank, (int64_t)note->key);
    run_t run;
    if (!side)
        return;
    side->unordered = note->detail;
    if (!side->space || !run_make(note->address, note->bytes, 0, 1, &run))
        return;
    if (!rank->mappings)
        rank->mappings = g_array_new(FALSE, FALSE, sizeof(mapping_t));
    mapping_t mapping = {run.low, run_high(&run), side->space};
    guint place = 0;
    while (place < rank->mappings->len && g_array_index(rank->mappings, mapping_t, place).high <= mapping.low)
        place++;
    if (place == rank->mappings->len || g_array_index(rank->mappings, mapping_t, place).low >= mapping.high)
        g_array_insert_val(rank->mappings, place, mapping);
}
