#include "analysis/races/findings.h"
#include "analysis/races/windows.h"
#include "command/calls.h"

/* A sweep looks at every strand and every visit, so it waits for as much other work. */
enum { LEAST_EFFORT = 4096, EFFORT_PER_STRAND = 16 };

/* Ranks that share many words and never meet would make the history grow with the product of the two. */
enum { MOST_VISITS = 1 << 21, MOST_VISITS_PER_CELL = 3 };

uint32_t labels_add(labels_t *labels, void *thing)
{
    if (!labels->unused->len) {
        g_ptr_array_add(labels->things, thing);
        return labels->things->len;
    }
    uint32_t label = g_array_index(labels->unused, uint32_t, labels->unused->len - 1);
    g_array_set_size(labels->unused, labels->unused->len - 1);
    labels->things->pdata[label - 1] = thing;
    return label;
}

void labels_remove(labels_t *labels, uint32_t label)
{
    labels->things->pdata[label - 1] = NULL;
    g_array_append_val(labels->unused, label);
}

static labels_t labels_new(void)
{
    return (labels_t){g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

static void labels_clear(labels_t *labels)
{
    g_ptr_array_unref(labels->things);
    g_array_unref(labels->unused);
}

void races_add_strand(races_t *races, strand_t *strand, int rank, int thread)
{
    *strand = (strand_t){.now = {races->strands->len, 1}, .rank = rank, .thread = thread};
    g_ptr_array_add(races->strands, strand);
}

uint32_t races_add_site(races_t *races, own_site_t site)
{
    g_array_append_val(races->sites, site);
    return OWN_SITE | (races->sites->len - 1);
}

static uint32_t site_of_line(races_t *races, int rank)
{
    g_autofree char *located = races->source->locate(races->source, rank);
    uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(races->by_line, located));
    if (!site) {
        site = races_add_site(races, (own_site_t){.line = g_utf8_make_valid(located, -1)});
        g_hash_table_insert(races->by_line, g_steal_pointer(&located), GUINT_TO_POINTER(site));
    }
    return site;
}

use_t races_use_of(races_t *races, int rank, const command_t *command, use_kind_t kind)
{
    uint32_t site = command->site || !races->source->locate ? command->site & ~OWN_SITE : site_of_line(races, rank);
    return (use_t){site, NO_WINDOW, rank, command->call, .kind = kind};
}

static ticks_t *find_horizon(const races_t *races)
{
    ticks_t *horizon = NULL;
    bool is_first = true;
    for (guint i = 0; i < races->strands->len; i++) {
        const strand_t *strand = races->strands->pdata[i];
        if (strand->is_idle)
            continue;
        (is_first ? ticks_set : ticks_meet)(&horizon, strand->known.all);
        is_first = false;
    }
    operations_hold_back(races, &horizon);
    return horizon;
}

static gboolean is_known_to_all(void *object G_GNUC_UNUSED, void *ticks, void *horizon)
{
    return ticks_cover(horizon, ticks);
}

static void sweep_all(races_t *races, bool thins)
{
    history_t *history = &races->history;
    for (race_rank_t *rank = races->ranks; rank < races->ranks + races->job->setup.ranks; rank++) {
        space_sweep(history, &rank->space, races->horizon, thins);
        if (rank->objects)
            g_hash_table_foreach_remove(rank->objects, is_known_to_all, races->horizon);
    }
    GHashTableIter windows;
    g_hash_table_iter_init(&windows, races->windows);
    for (race_window_t *window; g_hash_table_iter_next(&windows, NULL, (void **)&window);) {
        space_sweep(history, &window->space, races->horizon, thins);
        for (int i = 0; i < window->size; i++)
            space_sweep(history, &window->sides[i].own_space, races->horizon, thins);
    }
    history->has_emptied = false;
}

static void sweep(races_t *races)
{
    const history_t *history = &races->history;
    ticks_t *horizon = find_horizon(races);
    bool has_moved = !ticks_cover(races->horizon, horizon);
    ticks_join(&races->horizon, horizon);
    ticks_clear(&horizon);
    if (has_moved || history->has_emptied)
        sweep_all(races, false);
    if (history->visits > MAX(MOST_VISITS, MOST_VISITS_PER_CELL * history->cells.in_use)) {
        races->has_thinned = true;
        sweep_all(races, true);
    }
    races->effort = 0;
    races->effort_to_sweep = LEAST_EFFORT + EFFORT_PER_STRAND * (int64_t)races->strands->len +
                             MAX(history->cells.in_use, history->visits) / 2;
}

/* Unless a program is instrumented, nobody sees it wait for a flag by loads, or set one by a store. So that no race is
 * invented, a rank that may be doing so is taken to have seen all that it could have: each word that has landed in its
 * windows, and what the other ranks of its shared windows have done. A loop may find its flag set and never turn, so
 * the latter needs no sign of polling, except in a window that is also used by operations. */
static void guess_at_loads(races_t *races, race_rank_t *rank, const command_t *command)
{
    strand_t *strand = &rank->main;
    if (rank->has_polled || races->calls_sync) {
        knowledge_add(&rank->signals, rank->last_signal);
        strand_learn(strand, rank->signals.all);
    }
    rank->looks += rank->has_synced;
    for (const GSList *node = rank->shared_windows; node; node = node->next) {
        const race_window_t *window = node->data;
        if (rank->has_synced || !window->has_operations)
            strand_learn(strand, window->done.all);
    }

    if (command->kind == COMMAND_POLL && !(command->flags & FLAG_READS_CLOCK)) {
        rank->has_polled = true;
        rank->has_synced |= command->call == CALL_Win_sync || command->call == CALL_NONE;
    } else if (!command_has(command->kind, TRAIT_PASSES_TIME) && command->kind != COMMAND_PROBE) {
        rank->has_polled = rank->has_synced = false;
    }
    if (command->call == CALL_Win_sync)
        moment_set(&rank->synced, strand_release(strand));
}

static void guess_at_stores(race_rank_t *rank)
{
    for (const GSList *node = rank->shared_windows; node; node = node->next)
        knowledge_add(&((race_window_t *)node->data)->done, strand_release(&rank->main));
}

static void command_begins(observer_t *observer, int number, order_t *order)
{
    races_t *races = (races_t *)observer;
    race_rank_t *rank = &races->ranks[number];
    const command_t *command = &order->command;
    command_family_t family = command_family(command->kind);
    rank->buffers = (buffers_t){0};
    if (order->is_noted)
        notes_read_to_command(races, rank);
    rank->is_in_command = order->is_noted && family != FAMILY_LOCAL;
    races->calls_sync |= command->call == CALL_Win_sync;
    if (!rank->is_instrumented) {
        guess_at_loads(races, rank, command);
        guess_at_stores(rank);
    }
    rank->begun = (begun_t){command, order->list, rank->noting, .operations = races->operation_count};
    if (family == FAMILY_OPERATION)
        operations_begin(races, rank, order);
    else if (family == FAMILY_SYNCHRONIZATION)
        epochs_begin(races, &rank->begun);
    else if (family == FAMILY_WINDOW)
        windows_begin(races, rank, order);
    else if (family == FAMILY_MESSAGE || family == FAMILY_COLLECTIVE || family == FAMILY_FILE ||
             command->kind == COMMAND_COMM_SPLIT)
        messages_begin(races, rank, order);
    if (races->effort > races->effort_to_sweep)
        sweep(races);
}

static void clear_begun(begun_t *begun)
{
    g_clear_pointer(&begun->transfer, race_transfer_release);
    g_clear_pointer(&begun->meeting, meeting_leave);
}

/* A live rank notes the requests that it finds complete, which it may do without a wait. */
static void end_command(races_t *races, begun_t *begun)
{
    const command_t *command = begun->command;
    command_family_t family = command_family(command->kind);
    bool has_waited = command->kind == COMMAND_WAIT && !(command->flags & FLAG_ANY) && !races->source->wants_notes;
    if (family == FAMILY_SYNCHRONIZATION)
        epochs_end(races, begun);
    else if (family == FAMILY_WINDOW)
        windows_end(races, begun);
    else if (begun->transfer)
        messages_end(races, begun);
    for (int64_t i = 0; has_waited && i < command->list_count; i++)
        messages_finish_request(races, begun->strand, begun->list[i]);
    clear_begun(begun);
}

/* Its end needs no list, but a trace's wait. */
typedef struct {
    begun_t begun;
    command_t command;
    int64_t list[];
} parked_t;

static void free_parked(void *parked)
{
    clear_begun(parked);
    g_free(parked);
}

static void park(race_rank_t *rank, unsigned thread)
{
    size_t list_bytes = rank->begun.list ? rank->begun.command->list_count * sizeof(int64_t) : 0;
    parked_t *parked = g_malloc(sizeof *parked + list_bytes);
    *parked = (parked_t){rank->begun, *rank->begun.command};
    parked->begun.command = &parked->command;
    parked->begun.list = list_bytes ? memcpy(parked->list, rank->begun.list, list_bytes) : NULL;
    rank->begun = (begun_t){0};
    if (!rank->parked)
        rank->parked = g_hash_table_new_full(NULL, NULL, NULL, free_parked);
    g_hash_table_insert(rank->parked, GUINT_TO_POINTER(thread), parked);
}

static void command_done(observer_t *observer, const record_t *record)
{
    races_t *races = (races_t *)observer;
    race_rank_t *rank = &races->ranks[record->rank];
    void *thread = GUINT_TO_POINTER(record->reply->thread);
    rank->is_in_command = false;
    rank->begun.list = record->order->list;
    if (races->job->error)
        return;
    if (!thread) {
        end_command(races, &rank->begun);
    } else if (record->order->command.kind != COMMAND_THREAD_WAIT) {
        park(rank, record->reply->thread);
    } else {
        end_command(races, g_hash_table_lookup(rank->parked, thread));
        g_hash_table_remove(rank->parked, thread);
    }
    if (!rank->is_instrumented)
        guess_at_stores(rank);
}

static void request_done(observer_t *observer, int rank, const completion_t *completion)
{
    races_t *races = (races_t *)observer;
    if (completion->cancelled)
        messages_cancel(races, &races->ranks[rank], completion->request);
}

/* To run on after a detach that came too soon shows the program's other races. */
static bool operation_applied(observer_t *observer, uint32_t label, bool changed, const void *result)
{
    operations_land((races_t *)observer, label, changed, result);
    return ((races_t *)observer)->has_early_detach;
}

static void message_matched(observer_t *observer, uint32_t send, uint32_t receive, int64_t bytes)
{
    messages_match((races_t *)observer, send, receive, bytes);
}

static void clear_site(void *site)
{
    g_free(((own_site_t *)site)->line);
}

races_t *races_new(job_t *job, const suppressions_t *suppressions)
{
    races_t *races = g_new(races_t, 1);
    source_t *source = job->setup.source;
    source->wants_notes = source->take_notes != NULL;
    *races = (races_t){.observer = {.command_begins = command_begins,
                                    .command_done = command_done,
                                    .request_done = request_done,
                                    .operation_applied = operation_applied,
                                    .message_matched = message_matched},
                       .job = job,
                       .source = source,
                       .suppressions = suppressions,
                       .ranks = g_new0(race_rank_t, job->setup.ranks),
                       .strands = g_ptr_array_new(),
                       .windows = g_hash_table_new(NULL, NULL),
                       .operations = labels_new(),
                       .transfers = labels_new(),
                       .sites = g_array_new(FALSE, FALSE, sizeof(own_site_t)),
                       .by_key = g_hash_table_new(NULL, NULL),
                       .by_line = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .polling_fetches = g_hash_table_new(NULL, NULL),
                       .flags = g_hash_table_new(NULL, NULL),
                       .calls_sync = !source->wants_notes};
    g_array_set_clear_func(races->sites, clear_site);
    history_init(&races->history);
    for (int number = 0; number < job->setup.ranks; number++) {
        race_rank_t *rank = &races->ranks[number];
        races_add_strand(races, rank->noting = &rank->main, number, 0);
        rank->space = space_new(&races->history, NO_WINDOW, number);
    }
    messages_open(races);
    findings_open(races);
    job_observe(job, &races->observer);
    return races;
}

static void clear_rank(races_t *races, race_rank_t *rank)
{
    clear_begun(&rank->begun);
    g_clear_pointer(&rank->parked, g_hash_table_unref);
    for (int32_t request = 0; request <= rank->requests.capacity; request++)
        race_transfer_release(id_table_get(&rank->requests, request));
    g_free(rank->sides.others);
    g_free(rank->requests.others);
    g_free(rank->slots.others);
    space_clear(&races->history, &rank->space);
    g_clear_pointer(&rank->mappings, g_array_unref);
    notes_clear(rank);
    knowledge_clear(&rank->signals);
    ticks_clear(&rank->last_signal.ticks);
    ticks_clear(&rank->synced.ticks);
    g_slist_free(rank->shared_windows);
}

static void free_window(void *number G_GNUC_UNUSED, void *window, void *races)
{
    windows_free(races, window);
}

void races_free(races_t *races)
{
    g_hash_table_foreach(races->windows, free_window, races);
    for (guint i = 0; i < races->strands->len; i++) {
        strand_t *strand = races->strands->pdata[i];
        knowledge_clear(&strand->known);
        if (strand->thread)
            g_free(strand);
        else
            clear_rank(races, &races->ranks[strand->rank]);
    }
    messages_close(races);
    findings_close(races);
    history_clear(&races->history);
    ticks_clear(&races->horizon);
    labels_clear(&races->operations);
    labels_clear(&races->transfers);
    g_ptr_array_unref(races->strands);
    g_array_unref(races->sites);
    GHashTable *tables[] = {races->windows, races->by_key, races->by_line, races->polling_fetches, races->flags};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    json_decref(races->report);
    g_free(races->ranks);
    g_free(races);
}

json_t *races_finish(races_t *races)
{
    if (!races->report) {
        operations_check_unlanded(races);
        races->report = findings_report(races);
        wording_warn(races);
    }
    return races->report;
}
