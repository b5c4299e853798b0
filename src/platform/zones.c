/* Zones, and the hosts, routers and links that they declare. */
#include "platform/reader.h"

enum { MAX_FLOYD_MEMBERS = 2048 };

static const struct {
    const char *name;
    zone_kind_t kind;
    int max_members; /* SimGrid keeps a table of all pairs for some, and fills Floyd's in cubic time */
} routings[] = {
    {"Full", ZONE_FULL, 8192},
    {"Floyd", ZONE_FLOYD, MAX_FLOYD_MEMBERS},
    {"Dijkstra", ZONE_DIJKSTRA, G_MAXINT},
    {"DijkstraCache", ZONE_DIJKSTRA, G_MAXINT},
    {"Cluster", ZONE_STAR, G_MAXINT},
    {"Vivaldi", ZONE_VIVALDI, G_MAXINT},
    {"None", ZONE_NONE, G_MAXINT},
};

point_t *zones_add_point(reader_t *reader, const xmlNode *element, zone_t *parent, const char *name, point_kind_t kind)
{
    const point_t *earlier = g_hash_table_lookup(reader->points, name);
    if (earlier) {
        reader_refuse(reader, element, "the name '%s' is already taken on line %d", name, earlier->line);
        return NULL;
    }
    point_t *point = g_new(point_t, 1);
    *point = (point_t){.kind = kind, .line = element_line(element), .parent = parent};
    g_hash_table_insert(reader->points, g_string_chunk_insert(reader->platform->names, name), point);
    if (parent)
        parent->members++;
    return point;
}

zone_t *zones_add(reader_t *reader, const xmlNode *element, zone_t *parent, zone_kind_t kind)
{
    const char *name = g_string_chunk_insert(reader->platform->names, element_text(element, "id"));
    if (!parent && g_hash_table_size(reader->points) > 0) {
        reader_refuse(reader, element, "a platform has one outermost zone or cluster: put '%s' inside it", name);
        return NULL;
    }
    point_t *point = zones_add_point(reader, element, parent, name, POINT_ZONE);
    if (!point)
        return NULL;
    zone_t *zone = reader_keep(reader, g_new(zone_t, 1));
    *zone = (zone_t){.name = name, .line = point->line, .kind = kind, .parent = parent};
    point->zone = zone;
    return zone;
}

platform_host_t *zones_add_host(reader_t *reader, const xmlNode *element, zone_t *zone, const char *name)
{
    platform_t *platform = reader->platform;
    point_t *point = zones_add_point(reader, element, zone, name, POINT_HOST);
    if (!point)
        return NULL;
    point->host = (int)platform->hosts->len;
    platform_host_t host = {
        .host = {g_string_chunk_insert(platform->names, name), (int)schema_number(element, "core", 1),
                 schema_number(element, "speed", 0)},
        .zone = zone,
        .line = point->line,
        .node = point->host,
        .hardware = properties_of(element),
    };
    g_array_append_val(platform->hosts, host);
    return platform_host(platform, point->host);
}

platform_link_t *zones_add_link(reader_t *reader, const xmlNode *element, const char *name, bool is_split)
{
    static const char *const endings[] = {"", "_UP", "_DOWN"};
    platform_t *platform = reader->platform;
    platform_link_t *link = reader_keep(reader, g_new(platform_link_t, 1));
    *link = (platform_link_t){.line = element_line(element), .is_split = is_split};
    for (int i = 0; i < (is_split ? 3 : 1); i++) {
        g_autofree char *full_name = g_strconcat(name, endings[i], NULL);
        const platform_link_t *earlier = g_hash_table_lookup(platform->links, full_name);
        if (earlier || g_str_equal(full_name, "__loopback__")) {
            if (earlier)
                reader_refuse(reader, element, "the link '%s' is already declared on line %d", full_name,
                              earlier->line);
            else
                reader_refuse(reader, element, "the name '%s' is SimGrid's own", full_name);
            return NULL;
        }
        g_hash_table_insert(platform->links, g_string_chunk_insert(platform->names, full_name), link);
    }
    return link;
}

static bool check_coordinates(reader_t *reader, const xmlNode *element, const zone_t *zone)
{
    bool given = *element_text(element, "coordinates");
    if (given && zone->kind != ZONE_VIVALDI)
        reader_warn(reader, element, "coordinates are ignored outside a Vivaldi zone");
    return given || zone->kind != ZONE_VIVALDI ||
           reader_refuse(reader, element, "<%s> needs coordinates in a Vivaldi zone", element->name);
}

static bool read_host(reader_t *reader, xmlNode *element, zone_t *zone)
{
    if (schema_number(element, "lat", 0) > 0)
        reader_warn(reader, element, "lat of <peer> is ignored: its third coordinate gives that latency");
    platform_host_t *host = zones_add_host(reader, element, zone, element_text(element, "id"));
    return host && check_coordinates(reader, element, zone) && traces_attach_to_host(reader, element, host);
}

static bool read_router(reader_t *reader, xmlNode *element, zone_t *zone)
{
    return zones_add_point(reader, element, zone, element_text(element, "id"), POINT_ROUTER) &&
           check_coordinates(reader, element, zone);
}

static bool read_link(reader_t *reader, xmlNode *element, G_GNUC_UNUSED zone_t *zone)
{
    /* SimGrid's reader fails on its own default. */
    if (!*element_text(element, "latency"))
        xmlSetProp(element, BAD_CAST "latency", BAD_CAST "0s");
    bool is_split = g_str_equal(element_text(element, "sharing_policy"), "SPLITDUPLEX");
    platform_link_t *link = zones_add_link(reader, element, element_text(element, "id"), is_split);
    if (!link)
        return false;
    link->facts.bandwidth = schema_number(element, "bandwidth", 0);
    link->facts.latency = schema_number(element, "latency", 0);
    return traces_attach_to_link(reader, element, link);
}

static bool read_backbone(reader_t *reader, xmlNode *element, zone_t *zone)
{
    if (!g_hash_table_add(reader->routes, g_strconcat("backbone\n", zone->name, NULL)))
        return reader_refuse(reader, element, "the zone '%s' already has a backbone", zone->name);
    return read_link(reader, element, zone);
}

static bool defer_connection(reader_t *reader, xmlNode *element, G_GNUC_UNUSED zone_t *zone)
{
    g_ptr_array_add(reader->connections, element);
    return true;
}

static bool read_zone(reader_t *reader, xmlNode *element, zone_t *parent);

/* SimGrid wants a zone's elements in this order, and either zones or hosts in it. */
typedef enum { DECLARATIONS, HOST_LINKS, ROUTES, STAGES } stage_t;
typedef enum { ANYWHERE, AMONG_ZONES, AMONG_HOSTS } company_t;
enum { ANY_ZONE = -1 };

static const struct {
    const char *name;
    bool (*read)(reader_t *reader, xmlNode *element, zone_t *zone);
    stage_t stage;
    company_t company;
    int zone_kind;
    bool written; /* by read_children */
} members[] = {
    {"zone", read_zone, DECLARATIONS, AMONG_ZONES, ANY_ZONE, false},
    {"cluster", clusters_read_cluster, DECLARATIONS, AMONG_ZONES, ANY_ZONE, true},
    {"peer", read_host, DECLARATIONS, AMONG_ZONES, ZONE_VIVALDI, true},
    {"host", read_host, DECLARATIONS, AMONG_HOSTS, ANY_ZONE, true},
    {"router", read_router, DECLARATIONS, AMONG_HOSTS, ANY_ZONE, true},
    {"cabinet", clusters_read_cabinet, DECLARATIONS, AMONG_HOSTS, ZONE_STAR, true},
    {"link", read_link, DECLARATIONS, ANYWHERE, ANY_ZONE, true},
    {"backbone", read_backbone, DECLARATIONS, ANYWHERE, ZONE_STAR, true},
    {"trace", traces_read_trace, DECLARATIONS, ANYWHERE, ANY_ZONE, false},
    {"trace_connect", defer_connection, DECLARATIONS, ANYWHERE, ANY_ZONE, false},
    {"host_link", routes_read_host_link, HOST_LINKS, AMONG_HOSTS, ZONE_STAR, true},
    {"route", routes_read_route, ROUTES, AMONG_HOSTS, ANY_ZONE, false},
    {"bypassRoute", routes_read_route, ROUTES, AMONG_HOSTS, ANY_ZONE, false},
    {"zoneRoute", routes_read_route, ROUTES, AMONG_ZONES, ANY_ZONE, false},
    {"bypassZoneRoute", routes_read_route, ROUTES, AMONG_ZONES, ANY_ZONE, false},
};

/* `zone` is NULL for the <platform>. */
static bool read_children(reader_t *reader, xmlNode *element, zone_t *zone)
{
    const xmlNode *seen[AMONG_HOSTS + 1] = {0};
    schema_write_start(reader, element);
    for (stage_t stage = 0; stage < STAGES; stage++) {
        for (xmlNode *child = xmlFirstElementChild(element); child; child = xmlNextElementSibling(child)) {
            size_t i = 0;
            while (!element_is(child, members[i].name))
                i++;
            if (members[i].stage != stage)
                continue;
            if (zone && members[i].zone_kind != ANY_ZONE && members[i].zone_kind != (int)zone->kind)
                return reader_refuse(reader, child, "<%s> needs a zone with routing=\"%s\"", child->name,
                                     members[i].zone_kind == ZONE_STAR ? "Cluster" : "Vivaldi");
            seen[members[i].company] = child;
            if (seen[AMONG_ZONES] && seen[AMONG_HOSTS])
                return reader_refuse(reader, child, "one zone cannot hold both <%s> and <%s>", seen[AMONG_ZONES]->name,
                                     seen[AMONG_HOSTS]->name);
            if (!members[i].read(reader, child, zone))
                return false;
            if (members[i].written) {
                schema_write_start(reader, child);
                schema_write_end(reader, child);
            }
        }
    }
    schema_write_end(reader, element);
    return true;
}

/* Union-find over names. */
static const char *find_root(GHashTable *parents, const char *name)
{
    const char *root = name;
    for (const char *parent; (parent = g_hash_table_lookup(parents, root));)
        root = parent;
    for (const char *next; (next = g_hash_table_lookup(parents, name)); name = next)
        g_hash_table_insert(parents, (char *)name, (char *)root);
    return root;
}

/* SimGrid's Dijkstra loops for ever, or takes a wrong route, unless every member reaches every other; and it crashes
 * between zones. Floyd finds shortest routes too, so it takes such a zone. */
static bool mend_dijkstra(reader_t *reader, xmlNode *element)
{
    const int most_cached = 4096; /* it keeps a word for each pair */
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    int count = 0;
    for (xmlNode *child = xmlFirstElementChild(element); child; child = xmlNextElementSibling(child)) {
        count +=
            g_strv_contains((const char *[]){"host", "router", "zone", "cluster", NULL}, (const char *)child->name);
        if (!element_is(child, "route") || g_str_equal(element_text(child, "symmetrical"), "NO"))
            continue;
        const char *first = find_root(parents, element_text(child, "src"));
        const char *second = find_root(parents, element_text(child, "dst"));
        if (!g_str_equal(first, second))
            g_hash_table_insert(parents, (char *)first, (char *)second);
    }
    bool is_connected = (int)g_hash_table_size(parents) >= count - 1;
    if (!is_connected && count > MAX_FLOYD_MEMBERS)
        return reader_refuse(reader, element,
                             "symmetrical <route>s must connect all members of a Dijkstra zone that has more than %d",
                             MAX_FLOYD_MEMBERS);
    const char *routing = count <= most_cached ? "DijkstraCache" : "Dijkstra";
    xmlSetProp(element, BAD_CAST "routing", BAD_CAST(is_connected ? routing : "Floyd"));
    return true;
}

static bool read_zone(reader_t *reader, xmlNode *element, zone_t *parent)
{
    if (g_str_has_prefix(element_text(element, "routing"), "Dijkstra") && !mend_dijkstra(reader, element))
        return false;
    size_t i = 0;
    while (!g_str_equal(routings[i].name, element_text(element, "routing")))
        i++;
    guint first_host = reader->platform->hosts->len;
    zone_t *zone = zones_add(reader, element, parent, routings[i].kind);
    if (!zone || !read_children(reader, element, zone))
        return false;
    if (zone->members == 0)
        return reader_refuse(reader, element, "the zone '%s' has no host, router or zone", zone->name);
    if (zone->members > routings[i].max_members)
        return reader_refuse(reader, element, "%d members are past the limit of %d for %s routing: use Dijkstra",
                             zone->members, routings[i].max_members, routings[i].name);
    for (guint index = first_host; zone->kind == ZONE_STAR && index < reader->platform->hosts->len; index++) {
        const platform_host_t *host = platform_host(reader->platform, (int)index);
        if (host->zone == zone && !host->has_link)
            return refuse(reader->error, "%s:%d: the host '%s' has no <host_link>", reader->platform->path, host->line,
                          host->host.name);
    }
    return true;
}

bool zones_read(reader_t *reader, xmlNode *root)
{
    return read_children(reader, root, NULL);
}
