#include "network/lookup.h"

#include "network/simgrid.h"

enum {
    /* The cache starts afresh when either fills: 32 MiB of entries, 32 MiB of links. */
    MAX_ENTRIES = 2 * 1024 * 1024,
    MAX_WORDS = 8 * 1024 * 1024,
};

typedef struct {
    uint64_t key;    /* 0 if the entry is free */
    uint32_t offset; /* in `words`: the links, then two words of distance if it has one */
    uint32_t count : 31;
    uint32_t has_distance : 1;
} entry_t;

struct lookup {
    const platform_t *platform;
    const simgrid_t *simgrid;
    simgrid_host_t **hosts; /* NULL until needed */
    GArray *links;          /* found_link_t */
    GHashTable *numbers;    /* of links, by handle */
    GPtrArray *found;       /* the last route that SimGrid gave */
    entry_t *entries;
    size_t capacity, used;
    GArray *words;
};

lookup_t *lookup_new(const platform_t *platform, GError **error)
{
    const simgrid_t *simgrid = simgrid_open(platform, error);
    if (!simgrid)
        return NULL;
    lookup_t *lookup = g_new(lookup_t, 1);
    *lookup = (lookup_t){
        .platform = platform,
        .simgrid = simgrid,
        .hosts = g_new0(simgrid_host_t *, platform->hosts->len),
        .links = g_array_new(FALSE, FALSE, sizeof(found_link_t)),
        .numbers = g_hash_table_new(NULL, NULL),
        .found = g_ptr_array_new(),
        .entries = g_new0(entry_t, 1024),
        .capacity = 1024,
        .words = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 1024),
    };
    return lookup;
}

void lookup_free(lookup_t *lookup)
{
    if (!lookup)
        return;
    g_array_unref(lookup->words);
    g_free(lookup->entries);
    g_ptr_array_unref(lookup->found);
    g_hash_table_unref(lookup->numbers);
    g_array_unref(lookup->links);
    g_free(lookup->hosts);
    g_free(lookup);
}

const found_link_t *lookup_link(const lookup_t *lookup, uint32_t number)
{
    return &g_array_index(lookup->links, found_link_t, number);
}

static uint32_t number_link(lookup_t *lookup, simgrid_link_t *handle)
{
    void *number;
    if (g_hash_table_lookup_extended(lookup->numbers, handle, NULL, &number))
        return GPOINTER_TO_UINT(number);
    found_link_t link = {.facts = lookup->simgrid->link_facts(handle), .id = lookup->simgrid->link_name(handle)};
    link.declared = g_hash_table_lookup(lookup->platform->links, link.id);
    link.facts.is_limiter = !link.declared && g_str_has_suffix(link.id, "_limiter");
    link.facts.is_way_back = (!link.declared || link.declared->is_split) && g_str_has_suffix(link.id, "_DOWN");
    if (link.declared) {
        link.facts.bandwidth_series = link.declared->facts.bandwidth_series;
        link.facts.latency_series = link.declared->facts.latency_series;
        link.facts.is_loopback = link.declared->inside_host && !link.declared->between_hosts;
    }
    g_hash_table_insert(lookup->numbers, handle, GUINT_TO_POINTER(lookup->links->len));
    g_array_append_val(lookup->links, link);
    return lookup->links->len - 1;
}

uint32_t lookup_count_links(lookup_t *lookup)
{
    g_autoptr(GPtrArray) handles = g_ptr_array_new();
    lookup->simgrid->list_links(handles);
    for (guint i = 0; i < handles->len; i++)
        number_link(lookup, handles->pdata[i]);
    return lookup->links->len;
}

static void add_owner(found_link_t *link, const char *host)
{
    const char **owners = link->facts.owners;
    if (link->is_bus || owners[0] == host || owners[1] == host)
        return;
    link->is_bus = owners[1] != NULL;
    owners[owners[0] != NULL] = host;
    if (link->is_bus)
        owners[0] = owners[1] = NULL;
}

/* Counts tiers along a route from the host at one end. A limiter is of the tier that follows it. */
static void note_tiers(lookup_t *lookup, const char *host, const uint32_t *number, int count, int step)
{
    for (int tier = 1; count > 0; count--, number += step) {
        found_link_t *link = &g_array_index(lookup->links, found_link_t, *number);
        link->facts.tier = link->facts.tier ? MIN(link->facts.tier, tier) : tier;
        if (tier == 1)
            add_owner(link, host);
        tier += !link->facts.is_limiter;
    }
}

/* The entry of that key, or the free one where it belongs. */
static entry_t *find_entry(const lookup_t *lookup, uint64_t key)
{
    size_t mask = lookup->capacity - 1;
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> 40 & mask;
    while (lookup->entries[index].key && lookup->entries[index].key != key)
        index = (index + 1) & mask;
    return &lookup->entries[index];
}

static void make_room(lookup_t *lookup)
{
    bool crowded = lookup->used >= lookup->capacity / 8 * 5;
    bool full = (crowded && lookup->capacity == MAX_ENTRIES) || lookup->words->len >= MAX_WORDS - 1024;
    if (!crowded && !full)
        return;
    g_autofree entry_t *old = lookup->entries;
    size_t old_capacity = lookup->capacity;
    lookup->capacity *= full ? 1 : 2;
    lookup->entries = g_new0(entry_t, lookup->capacity);
    if (full) {
        lookup->used = 0;
        g_array_set_size(lookup->words, 0);
        return;
    }
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key)
            *find_entry(lookup, old[i].key) = old[i];
}

static const simgrid_host_t *host_handle(lookup_t *lookup, int host)
{
    if (!lookup->hosts[host])
        lookup->hosts[host] = lookup->simgrid->find_host(platform_host(lookup->platform, host)->host.name);
    return lookup->hosts[host];
}

/* Asks SimGrid, and keeps the answer under `key`. */
static const entry_t *learn_route(lookup_t *lookup, int source, int destination, uint64_t key, GError **error)
{
    const platform_host_t *from = platform_host(lookup->platform, source);
    const platform_host_t *to = platform_host(lookup->platform, destination);
    const zone_t *zone = zone_common(from->zone, to->zone);
    GPtrArray *found = lookup->found;
    g_ptr_array_set_size(found, 0);
    double distance;
    if (zone->kind == ZONE_NONE ||
        !lookup->simgrid->route(host_handle(lookup, source), host_handle(lookup, destination), found, &distance)) {
        (void)refuse(error, "%s:%d: the zone '%s' has no route from '%s' to '%s'", lookup->platform->path, zone->line,
                     zone->name, from->host.name, to->host.name);
        return NULL;
    }

    make_room(lookup);
    guint offset = lookup->words->len;
    int count = (int)found->len;
    for (int hop = 0; hop < count; hop++) {
        uint32_t number = number_link(lookup, found->pdata[hop]);
        distance -= lookup_link(lookup, number)->facts.latency;
        g_array_append_val(lookup->words, number);
    }
    if (source != destination && count > 0) {
        const uint32_t *numbers = &g_array_index(lookup->words, uint32_t, offset);
        note_tiers(lookup, from->host.name, numbers, count, 1);
        note_tiers(lookup, to->host.name, numbers + count - 1, count, -1);
    }
    simtime_t time = simtime_from_seconds(MAX(distance, 0));
    if (time)
        g_array_append_vals(lookup->words, (uint32_t[]){(uint32_t)time, (uint32_t)(time >> 32)}, 2);
    entry_t *entry = find_entry(lookup, key);
    *entry = (entry_t){key, offset, count, time > 0};
    lookup->used++;
    return entry;
}

bool lookup_route(lookup_t *lookup, int source, int destination, route_t *route_p, GError **error)
{
    uint64_t key = ((uint64_t)source + 1) * PLATFORM_MAX_HOSTS + destination;
    const entry_t *entry = find_entry(lookup, key);
    if (G_UNLIKELY(!entry->key))
        entry = learn_route(lookup, source, destination, key, error);
    if (!entry)
        return false;
    const uint32_t *links = &g_array_index(lookup->words, uint32_t, entry->offset);
    int count = entry->count;
    *route_p = (route_t){links, count, entry->has_distance ? links[count] | (simtime_t)links[count + 1] << 32 : 0};
    return true;
}
