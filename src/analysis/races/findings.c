#include "analysis/races/findings.h"

#include "analysis/races/windows.h"

enum { MOST_FINDINGS = 10000 };

static guint hash_party(const party_t *party)
{
    return (party->use.site * 31 + party->use.call) * 31 + party->use.kind;
}

static guint hash_race(const void *race)
{
    return hash_party(&((const race_t *)race)->parties[0]) + hash_party(&((const race_t *)race)->parties[1]);
}

static bool is_same_party(const party_t *one, const party_t *other)
{
    return one->use.site == other->use.site && one->use.call == other->use.call && one->use.kind == other->use.kind;
}

static gboolean is_same_race(const void *left, const void *right)
{
    const party_t *one = ((const race_t *)left)->parties, *other = ((const race_t *)right)->parties;
    return (is_same_party(&one[0], &other[0]) && is_same_party(&one[1], &other[1])) ||
           (is_same_party(&one[0], &other[1]) && is_same_party(&one[1], &other[0]));
}

static void free_race(void *race)
{
    g_free(((race_t *)race)->window_name);
    g_free(race);
}

void findings_open(races_t *races)
{
    races->findings = g_ptr_array_new_with_free_func(free_race);
    races->findings_by_pair = g_hash_table_new(hash_race, is_same_race);
}

void findings_close(races_t *races)
{
    g_hash_table_unref(races->findings_by_pair);
    g_ptr_array_unref(races->findings);
}

/* A program that polls may also look just once, as a queue lock does for its successor. */
static bool load_polls(const races_t *races, const race_t *race, const use_t *load, const use_t *write)
{
    const own_site_t *site = races_own_site(races, load->site);
    bool is_swap = write->kind == USE_ACCUMULATE && write->reduction == REDUCE_REPLACE &&
                   write->epoch == EPOCH_PASSIVE && write->word_bytes == load->word_bytes;
    return (site && site->is_polling) || g_hash_table_contains(races->flags, GSIZE_TO_POINTER(race->flag)) ||
           (is_swap && !race->is_in_order && g_hash_table_size(races->flags) > 0);
}

static bool polls_for(const races_t *races, const race_t *race, const use_t *read, const use_t *write)
{
    bool is_store = write->kind == USE_STORE || write->kind == USE_ATOMIC_STORE;
    if (!read->word_bytes || !(is_store || write->kind == USE_PUT || write->kind == USE_ACCUMULATE))
        return false;
    if (!use_is_at_target(read))
        return read->kind == USE_ATOMIC_LOAD || (read->kind == USE_LOAD && load_polls(races, race, read, write));
    if (!use_only_reads(read) || read->epoch != EPOCH_PASSIVE || !is_store || !write->word_bytes)
        return false;
    return write->kind == USE_ATOMIC_STORE ||
           (races->calls_sync && (read->kind == USE_ATOMIC_GET ||
                                  g_hash_table_contains(races->polling_fetches, GUINT_TO_POINTER(read->site))));
}

bool findings_is_polling(const races_t *races, const race_t *race)
{
    const use_t *first = &race->parties[0].use, *second = &race->parties[1].use;
    return polls_for(races, race, first, second) || polls_for(races, race, second, first);
}

static bool holds(const side_t *side, const space_t *space, int64_t address, bool is_used)
{
    if (side->space ? side->space != space : side->rank != space->rank || space->window != NO_WINDOW)
        return false;
    return side->window->flavor == WINDOW_DYNAMIC ? is_used
                                                  : address >= side->base && address - side->base < side->bytes;
}

static bool locate_in(race_t *race, const race_window_t *window, const space_t *space, int64_t address, bool is_used)
{
    for (int i = 0; window && i < window->size; i++) {
        const side_t *side = &window->sides[i];
        if (!holds(side, space, address, is_used))
            continue;
        race->window = window->number;
        race->window_name = g_strdup(window->name);
        race->owner = side->rank;
        race->offset = address - side->base;
        race->is_dynamic = window->flavor == WINDOW_DYNAMIC;
        return true;
    }
    return false;
}

/* In an operation's own window if it can, since windows may overlap. */
static void locate(const races_t *races, race_t *race, const space_t *space, int64_t address)
{
    race->window = NO_WINDOW;
    race->owner = race->parties[0].rank;
    for (int i = 0; space && i < 2; i++) {
        const use_t *use = &race->parties[i].use;
        const race_window_t *window = g_hash_table_lookup(races->windows, GINT_TO_POINTER(use->window));
        if (use_is_at_target(use) && locate_in(race, window, space, address, true))
            return;
    }
    if (!space ||
        locate_in(race, g_hash_table_lookup(races->windows, GINT_TO_POINTER(space->window)), space, address, false))
        return;
    /* The operation's window is over memory that MPI has allocated for another, or it has none there. */
    const race_rank_t *rank = &races->ranks[race->owner = space->rank == NO_RANK ? race->owner : space->rank];
    for (int32_t id = 0; id <= rank->sides.capacity; id++)
        if (side_find(rank, id) && locate_in(race, side_find(rank, id)->window, space, address, false))
            return;
}

void findings_add(races_t *races, race_t race, uint64_t access, const space_t *space, int64_t address)
{
    if (findings_is_polling(races, &race))
        return;
    races->has_early_detach |= race_has_kind(&race, USE_DETACH);
    race_t *known = g_hash_table_lookup(races->findings_by_pair, &race);
    if (!known && races->findings->len == MOST_FINDINGS) {
        races->has_left_out = true;
        return;
    }
    if (!known) {
        locate(races, &race, space, address);
        g_ptr_array_add(races->findings, known = g_memdup2(&race, sizeof race));
        g_hash_table_add(races->findings_by_pair, known);
    }
    known->count += known->last_access != access;
    known->last_access = access;
}

static bool is_suppressed(const races_t *races, const race_t *race)
{
    g_autoptr(GPtrArray) first = wording_names(races, &race->parties[0]),
                         second = wording_names(races, &race->parties[1]);
    return races->suppressions && suppressions_match(races->suppressions, first, second);
}

static char *name_pair(const races_t *races, const race_t *race)
{
    const char *names[2];
    for (int i = 0; i < 2; i++) {
        const char *place = wording_place(races, &race->parties[i]);
        names[i] = place ? place : wording_deed(&race->parties[i]);
    }
    bool swaps = strcmp(names[0], names[1]) > 0;
    return g_strjoin("\n", names[swaps], names[!swaps], NULL);
}

json_t *findings_report(races_t *races)
{
    json_t *report = json_array();
    g_autoptr(GHashTable) reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) suppressed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < races->findings->len; i++) {
        const race_t *race = races->findings->pdata[i];
        if (findings_is_polling(races, race))
            continue;
        char *pair = name_pair(races, race);
        if (is_suppressed(races, race)) {
            g_hash_table_add(suppressed, pair);
            continue;
        }
        json_t *entry = g_hash_table_lookup(reported, pair);
        if (!entry)
            json_array_append_new(report, entry = wording_describe(races, race));
        g_hash_table_insert(reported, pair, entry);
        json_t *count = json_object_get(entry, "count");
        json_integer_set(count, json_integer_value(count) + race->count);
    }
    races->suppressed = (int)g_hash_table_size(suppressed);
    return report;
}
