/* Routes come from SimGrid and are cached. Inside a cluster, hosts of one switch share their routes but for the first
 * link or two, so that a fat tree needs an entry for each leaf and host, and a star one for each host. */
#include "network/routing.h"

enum {
    MAX_OWN_LINKS = 2,
    /* The cache starts afresh when either fills: 32 MiB of entries, 32 MiB of links. */
    MAX_ENTRIES = 2 * 1024 * 1024,
    MAX_WORDS = 8 * 1024 * 1024,
};

typedef struct {
    int32_t zone_of_classes; /* a number for its zone if that has route classes, else -1 */
    int32_t route_class;
    int32_t own_count; /* 0 until they are known */
    uint32_t own[MAX_OWN_LINKS];
} host_routing_t;

typedef struct {
    uint64_t key;    /* 0 if the entry is free */
    uint32_t offset; /* in `words`: the links, then two words of distance if it has one */
    uint32_t count : 31;
    uint32_t has_distance : 1;
} entry_t;

struct topology {
    platform_t *platform;
    host_t *hosts;
    host_routing_t *routing;
    simgrid_host_t **handles;
    char *last_words;
    GArray *links;       /* topology_link_t */
    GHashTable *numbers; /* of links, by handle */
    GPtrArray *found;    /* the last route that SimGrid gave */
    entry_t *entries;
    size_t capacity, used;
    GArray *words;
};

static topology_t *topology_new(platform_t *platform, GError **error)
{
    if (!platform || !simgrid_load(platform, error)) {
        platform_free(platform);
        return NULL;
    }
    int count = (int)platform->hosts->len;
    topology_t *topology = g_new(topology_t, 1);
    *topology = (topology_t){
        .platform = platform,
        .hosts = g_new(host_t, count),
        .routing = g_new(host_routing_t, count),
        .handles = g_new0(simgrid_host_t *, count),
        .last_words = g_strdup_printf(
            "rmasim: %s: SimGrid cannot follow a route: check the zones' routing and gateways\n", platform->path),
        .links = g_array_new(FALSE, FALSE, sizeof(topology_link_t)),
        .numbers = g_hash_table_new(NULL, NULL),
        .found = g_ptr_array_new(),
        .entries = g_new0(entry_t, 1024),
        .capacity = 1024,
        .words = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 1024),
    };
    g_autoptr(GHashTable) zones = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++) {
        const platform_host_t *host = platform_host(platform, i);
        if (!g_hash_table_contains(zones, host->zone))
            g_hash_table_insert(zones, (void *)host->zone, GINT_TO_POINTER(i));
        topology->hosts[i] = host->host;
        topology->routing[i] = (host_routing_t){
            .zone_of_classes = host->zone->own_links ? GPOINTER_TO_INT(g_hash_table_lookup(zones, host->zone)) : -1,
            .route_class = host->route_class,
        };
    }
    return topology;
}

topology_t *topology_load(const char *path, GError **error)
{
    return topology_new(platform_read(path, error), error);
}

topology_t *topology_default(int hosts, GError **error)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    g_string_printf(xml,
                    "<platform version='4.1'><cluster id='cluster' prefix='node-' radical='0-%d' speed='10Gf' "
                    "bw='100Gbps' lat='0.5us'/></platform>",
                    hosts - 1);
    return topology_new(platform_parse("the built-in cluster", xml->str, xml->len, error), error);
}

void topology_free(topology_t *topology)
{
    if (!topology)
        return;
    g_array_unref(topology->words);
    g_free(topology->entries);
    g_ptr_array_unref(topology->found);
    g_hash_table_unref(topology->numbers);
    g_array_unref(topology->links);
    g_free(topology->last_words);
    g_free(topology->handles);
    g_free(topology->routing);
    g_free(topology->hosts);
    platform_free(topology->platform);
    g_free(topology);
}

const host_t *topology_hosts(const topology_t *topology, int *count_p)
{
    *count_p = (int)topology->platform->hosts->len;
    return topology->hosts;
}

simtime_t topology_work_end(const topology_t *topology, int host, simtime_t start, simtime_t duration)
{
    const series_t *speed = platform_host(topology->platform, host)->speed;
    return speed ? series_work_end(speed, start, duration) : start + duration;
}

const platform_t *topology_platform(const topology_t *topology)
{
    return topology->platform;
}

simgrid_host_t *topology_host_handle(topology_t *topology, int host)
{
    if (!topology->handles[host])
        topology->handles[host] = simgrid_find_host(topology->hosts[host].name);
    return topology->handles[host];
}

const topology_link_t *topology_link(const topology_t *topology, uint32_t number)
{
    return &g_array_index(topology->links, topology_link_t, number);
}

static uint32_t number_link(topology_t *topology, simgrid_link_t *handle)
{
    void *number;
    if (g_hash_table_lookup_extended(topology->numbers, handle, NULL, &number))
        return GPOINTER_TO_UINT(number);
    topology_link_t link = {.facts = simgrid_link_facts(handle), .handle = handle};
    link.declared = g_hash_table_lookup(topology->platform->links, link.facts.name);
    g_hash_table_insert(topology->numbers, handle, GUINT_TO_POINTER(topology->links->len));
    g_array_append_val(topology->links, link);
    return topology->links->len - 1;
}

/* The entry of that key, or the free one where it belongs. */
static entry_t *find_entry(const topology_t *topology, uint64_t key)
{
    size_t mask = topology->capacity - 1;
    size_t index = (key * UINT64_C(0x9e3779b97f4a7c15)) >> 40 & mask;
    while (topology->entries[index].key && topology->entries[index].key != key)
        index = (index + 1) & mask;
    return &topology->entries[index];
}

static void make_room(topology_t *topology)
{
    bool crowded = topology->used >= topology->capacity / 8 * 5;
    bool full = (crowded && topology->capacity == MAX_ENTRIES) || topology->words->len >= MAX_WORDS - 1024;
    if (!crowded && !full)
        return;
    g_autofree entry_t *old = topology->entries;
    size_t old_capacity = topology->capacity;
    topology->capacity *= full ? 1 : 2;
    topology->entries = g_new0(entry_t, topology->capacity);
    if (full) {
        topology->used = 0;
        g_array_set_size(topology->words, 0);
        return;
    }
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].key)
            *find_entry(topology, old[i].key) = old[i];
}

/* Asks SimGrid, and keeps the answer under `key`. */
static const entry_t *learn_route(topology_t *topology, int source, int destination, uint64_t key, bool by_class,
                                  GError **error)
{
    const platform_host_t *from = platform_host(topology->platform, source);
    const platform_host_t *to = platform_host(topology->platform, destination);
    const zone_t *zone = zone_common(from->zone, to->zone);
    GPtrArray *found = topology->found;
    g_ptr_array_set_size(found, 0);
    double distance;
    if (zone->kind == ZONE_NONE ||
        !simgrid_route(topology_host_handle(topology, source), topology_host_handle(topology, destination),
                       zone->kind == ZONE_GENERATED ? NULL : topology->last_words, found, &distance)) {
        (void)refuse(error, "%s:%d: the zone '%s' has no route from '%s' to '%s'", topology->platform->path, zone->line,
                     zone->name, from->host.name, to->host.name);
        return NULL;
    }

    make_room(topology);
    entry_t *entry = find_entry(topology, key);
    bool is_new = !entry->key;
    int own_count = by_class ? zone->own_links : 0;
    if (by_class)
        topology->routing[source].own_count = own_count;
    guint offset = topology->words->len;
    for (int hop = 0; hop < (int)found->len; hop++) {
        uint32_t number = number_link(topology, found->pdata[hop]);
        distance -= topology_link(topology, number)->facts.latency;
        if (hop < own_count)
            topology->routing[source].own[hop] = number;
        else if (is_new)
            g_array_append_val(topology->words, number);
    }
    if (is_new) {
        simtime_t time = simtime_from_seconds(MAX(distance, 0));
        if (time)
            g_array_append_vals(topology->words, (uint32_t[]){(uint32_t)time, (uint32_t)(time >> 32)}, 2);
        *entry = (entry_t){key, offset, found->len - own_count, time > 0};
        topology->used++;
    }
    return entry;
}

bool topology_route(topology_t *topology, int source, int destination, route_t *route_p, GError **error)
{
    const host_routing_t *from = &topology->routing[source];
    bool by_class =
        from->zone_of_classes >= 0 && from->zone_of_classes == topology->routing[destination].zone_of_classes;
    uint64_t origin = by_class ? PLATFORM_MAX_HOSTS + from->route_class : source;
    uint64_t key = (origin + 1) * PLATFORM_MAX_HOSTS + destination;
    const entry_t *entry = find_entry(topology, key);
    if (G_UNLIKELY(!entry->key || (by_class && !from->own_count)))
        entry = learn_route(topology, source, destination, key, by_class, error);
    if (!entry)
        return false;
    const uint32_t *rest = &g_array_index(topology->words, uint32_t, entry->offset);
    *route_p = (route_t){
        .own = from->own,
        .own_count = by_class ? from->own_count : 0,
        .rest = rest,
        .rest_count = entry->count,
        .distance = entry->has_distance ? rest[entry->count] | (simtime_t)rest[entry->count + 1] << 32 : 0,
    };
    return true;
}
