#include "report/ledger.h"

#include "command/calls.h"

/* A prime, so that the first ranks of all hosts do not share a slot. */
enum { CULPRIT_SLOTS = 257 };
/* Further lines and names go unnamed. No program has as many, but a generated trace might. */
enum { MAX_TEXTS = 1 << 14 };
/* Further sites at a line count as one, without a path. */
enum { MAX_SITES_WITH_PATHS = 50000 };
enum { CACHE_SLOTS = 1024 };

/* Ranks that share a slot vote for it with their time, as in Misra and Gries's count of frequent items. */
struct culprits {
    int count;
    struct {
        culprit_t holder;
        double lead;
    } slots[];
};

typedef struct {
    window_group_t *group;
    int members;
    int32_t first_id; /* that the first rank to create it chose */
    bool named;
} open_window_t;

typedef struct {
    uint32_t source;
    int window;
    site_t *site;
} cached_t;

struct ledger {
    source_t *source;
    int ranks;
    GPtrArray *all, *groups;
    GHashTable *texts;
    GHashTable *site_of, *group_of; /* by site_key_t */
    GHashTable *open_windows;       /* by the engine's number */
    cached_t cache[CACHE_SLOTS];
};

typedef struct {
    const char *source;
    const void *detail; /* a site's window, or a window's name */
    gsize number;       /* a site's call, or a window's id if it has no name */
    const call_path_t *path;
} site_key_t;

static guint hash_key(const void *argument)
{
    const site_key_t *key = argument;
    guint place = g_direct_hash(key->source) * 31 + g_direct_hash(key->path);
    return (place * 31 + g_direct_hash(key->detail)) * 31 + (guint)key->number;
}

static gboolean keys_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(site_key_t)) == 0;
}

static void reset_site(site_t *site)
{
    for (int cause = 0; cause < WAIT_COUNT; cause++)
        g_free(site->culprits[cause]);
    *site = (site_t){site->call, site->source, site->function, site->path, site->window, .index = site->index};
}

static void free_site(void *site)
{
    reset_site(site);
    g_free(site);
}

ledger_t *ledger_new(source_t *source, int ranks)
{
    ledger_t *ledger = g_new0(ledger_t, 1);
    ledger->source = source;
    ledger->ranks = ranks;
    ledger->all = g_ptr_array_new_with_free_func(free_site);
    ledger->groups = g_ptr_array_new_with_free_func(g_free);
    ledger->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ledger->site_of = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    ledger->group_of = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
    ledger->open_windows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return ledger;
}

void ledger_free(ledger_t *ledger)
{
    g_ptr_array_unref(ledger->all);
    g_ptr_array_unref(ledger->groups);
    g_hash_table_unref(ledger->texts);
    g_hash_table_unref(ledger->site_of);
    g_hash_table_unref(ledger->group_of);
    g_hash_table_unref(ledger->open_windows);
    g_free(ledger);
}

static const char *intern(ledger_t *ledger, const char *text)
{
    if (!text || !*text)
        return NULL;
    char *known = g_hash_table_lookup(ledger->texts, text);
    if (!known && g_hash_table_size(ledger->texts) < MAX_TEXTS)
        g_hash_table_add(ledger->texts, known = g_strdup(text));
    return known;
}

static const char *source_of(ledger_t *ledger, const command_t *command)
{
    source_t *source = ledger->source;
    return source->site_name ? intern(ledger, source->site_name(source, command->site)) : NULL;
}

static window_group_t *join_group(ledger_t *ledger, site_key_t key, int number)
{
    window_group_t *group = g_hash_table_lookup(ledger->group_of, &key);
    if (!group) {
        group = g_new(window_group_t, 1);
        *group = (window_group_t){(int)ledger->groups->len, number, 0, key.detail, key.source};
        g_ptr_array_add(ledger->groups, group);
        g_hash_table_insert(ledger->group_of, g_memdup2(&key, sizeof key), group);
    }
    group->count++;
    return group;
}

static void open_window(ledger_t *ledger, const record_t *record)
{
    const command_t *command = &record->order->command;
    open_window_t *window = g_hash_table_lookup(ledger->open_windows, GINT_TO_POINTER(record->window));
    if (!window) {
        window = g_new0(open_window_t, 1);
        window->first_id = command->new_object;
        window->group =
            join_group(ledger, (site_key_t){source_of(ledger, command), NULL, window->first_id, NULL}, record->window);
        g_hash_table_insert(ledger->open_windows, GINT_TO_POINTER(record->window), window);
    }
    window->members++;
}

/* The first name that any rank gives is the one. */
static void name_window(ledger_t *ledger, open_window_t *window, const record_t *record)
{
    const order_t *order = record->order;
    if (window->named || !order->data)
        return;
    g_autofree char *text = g_strndup(order->data, order->command.data_bytes);
    window_group_t *group = window->group;
    site_key_t unnamed = {group->created_at, NULL, window->first_id, NULL},
               named = {group->created_at, intern(ledger, text), 0, NULL};
    if (!named.detail)
        return;
    window->named = true;
    if (group->count == 1 && !g_hash_table_contains(ledger->group_of, &named)) {
        group->name = named.detail;
        g_hash_table_remove(ledger->group_of, &unnamed);
        g_hash_table_insert(ledger->group_of, g_memdup2(&named, sizeof named), group);
    } else {
        group->count--;
        window->group = join_group(ledger, named, record->window);
        memset(ledger->cache, 0, sizeof ledger->cache);
    }
}

static const window_group_t *follow_window(ledger_t *ledger, const record_t *record)
{
    command_kind_t kind = record->order->command.kind;
    if (kind == COMMAND_WIN_CREATE)
        open_window(ledger, record);
    open_window_t *window = g_hash_table_lookup(ledger->open_windows, GINT_TO_POINTER(record->window));
    if (!window)
        return NULL;
    if (kind == COMMAND_WIN_NAME)
        name_window(ledger, window, record);
    const window_group_t *group = window->group;
    if (kind == COMMAND_WIN_FREE && --window->members == 0)
        g_hash_table_remove(ledger->open_windows, GINT_TO_POINTER(record->window));
    return group;
}

static site_t *look_up(ledger_t *ledger, const record_t *record)
{
    const command_t *command = &record->order->command;
    site_key_t key = {source_of(ledger, command), follow_window(ledger, record), command->call,
                      source_path(ledger->source, command->site)};
    const frame_t *user = key.source ? call_path_user(key.path) : NULL;
    if (!key.source || (ledger->all->len >= MAX_SITES_WITH_PATHS && !g_hash_table_contains(ledger->site_of, &key)))
        key.path = NULL;
    site_t *site = g_hash_table_lookup(ledger->site_of, &key);
    if (!site) {
        site = g_new(site_t, 1);
        *site = (site_t){command->call, key.source, user ? user->function : NULL,
                         key.path,      key.detail, .index = (int)ledger->all->len};
        g_ptr_array_add(ledger->all, site);
        g_hash_table_insert(ledger->site_of, g_memdup2(&key, sizeof key), site);
    }
    return site;
}

site_t *ledger_find(ledger_t *ledger, const record_t *record)
{
    const command_t *command = &record->order->command;
    cached_t *cached = &ledger->cache[(command->site * 61 + command->call + record->window * 401U) % CACHE_SLOTS];
    bool changes_window = command_family(command->kind) == FAMILY_WINDOW && command->kind != COMMAND_WIN_HINTS;
    if (changes_window || !cached->site || cached->source != command->site || cached->window != record->window ||
        cached->site->call != command->call) {
        site_t *site = look_up(ledger, record);
        *cached = (cached_t){command->site, record->window, site};
    }
    return cached->site;
}

static void blame(const ledger_t *ledger, culprits_t **culprits_p, int rank, double time)
{
    if (!*culprits_p) {
        int count = MIN(ledger->ranks, CULPRIT_SLOTS);
        *culprits_p = g_malloc0(sizeof(culprits_t) + count * sizeof(*culprits_p)->slots[0]);
        (*culprits_p)->count = count;
    }
    culprit_t *holder = &(*culprits_p)->slots[rank % CULPRIT_SLOTS].holder;
    double *lead = &(*culprits_p)->slots[rank % CULPRIT_SLOTS].lead;
    if (holder->rank == rank) {
        holder->time += time;
        *lead += time;
    } else if (*lead >= time) {
        *lead -= time;
    } else {
        *holder = (culprit_t){rank, time};
        *lead = time - *lead;
    }
}

void ledger_count(const ledger_t *ledger, site_t *site, const record_t *record)
{
    const command_t *command = &record->order->command;
    site->kind = command->kind;
    site->locks_exclusively |= command->kind == COMMAND_LOCK && command->flags & FLAG_EXCLUSIVE;
    if (command->kind == COMMAND_POLL)
        site->polled = true;
    else if (command->call != CALL_NONE && !(command->flags & FLAG_CONTINUED))
        site->calls++;
    if (command_is_operation(command->kind)) {
        site->operations++;
        site->bytes += (double)command->bytes;
    } else if (command_has(command->kind, TRAIT_MOVES_FILE_DATA)) {
        site->bytes += (double)command->bytes;
    }
    parts_add_record(&site->parts, record);
    if (!record->waited || record->outside)
        return;
    for (int cause = 0; cause < WAIT_COUNT; cause++)
        if (record->waits[cause] && record_culprit(record, cause) != NO_RANK)
            blame(ledger, &site->culprits[cause], record_culprit(record, cause), (double)record->waits[cause]);
}

void ledger_reset(ledger_t *ledger)
{
    for (guint i = 0; i < ledger->all->len; i++)
        reset_site(ledger->all->pdata[i]);
}

const GPtrArray *ledger_sites(const ledger_t *ledger)
{
    return ledger->all;
}

const GPtrArray *ledger_windows(const ledger_t *ledger)
{
    return ledger->groups;
}

const window_group_t *ledger_window(ledger_t *ledger, int number)
{
    const open_window_t *window = g_hash_table_lookup(ledger->open_windows, GINT_TO_POINTER(number));
    return window ? window->group : NULL;
}

static int by_rank(const void *left, const void *right)
{
    return ((const culprit_t *)left)->rank - ((const culprit_t *)right)->rank;
}

static int by_falling_time(const void *left, const void *right)
{
    const culprit_t *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

GArray *ledger_culprits(const site_t *const *sites, guint count, wait_t cause)
{
    GArray *array = g_array_new(FALSE, FALSE, sizeof(culprit_t));
    for (guint i = 0; i < count; i++) {
        const culprits_t *culprits = sites[i]->culprits[cause];
        for (int slot = 0; culprits && slot < culprits->count; slot++)
            if (culprits->slots[slot].holder.time > 0)
                g_array_append_val(array, culprits->slots[slot].holder);
    }
    g_array_sort(array, by_rank);
    culprit_t *all = (culprit_t *)array->data;
    guint distinct = 0;
    for (guint i = 0; i < array->len; i++) {
        if (distinct && all[distinct - 1].rank == all[i].rank)
            all[distinct - 1].time += all[i].time;
        else
            all[distinct++] = all[i];
    }
    g_array_sort(g_array_set_size(array, distinct), by_falling_time);
    return array;
}
