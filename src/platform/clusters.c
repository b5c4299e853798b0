/* <cluster> and <cabinet>, which stand for many hosts and their links. */
#include "platform/reader.h"

#include "base/units.h"

#include <string.h>

/* What topo_parameters says. */
typedef struct {
    double hosts, links;
    int rows[4][WIRING_MAX_LEVELS]; /* the parts between semicolons */
    int counts[4];
} shape_t;

/* Reads numbers between commas. Returns how many, or 0 if the text is not that. */
static int read_numbers(const char *text, int numbers[WIRING_MAX_LEVELS])
{
    g_auto(GStrv) words = g_strsplit(text, ",", WIRING_MAX_LEVELS);
    int count = 0;
    for (gint64 number; words[count]; count++) {
        if (!g_ascii_string_to_signed(g_strstrip(words[count]), 10, 1, G_MAXINT, &number, NULL))
            return 0;
        numbers[count] = (int)number;
    }
    return count;
}

static bool read_four_parts(const xmlNode *element, shape_t *shape)
{
    g_auto(GStrv) parts = g_strsplit(element_text(element, "topo_parameters"), ";", 5);
    if (g_strv_length(parts) != 4)
        return false;
    for (int i = 0; i < 4; i++)
        if (!(shape->counts[i] = read_numbers(parts[i], shape->rows[i])))
            return false;
    return true;
}

static bool read_torus(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    shape->counts[0] = read_numbers(element_text(element, "topo_parameters"), shape->rows[0]);
    if (!shape->counts[0])
        return reader_refuse(reader, element, "topo_parameters of a torus are up to %d sizes, such as \"8,8,4\"",
                             WIRING_MAX_LEVELS);
    shape->hosts = 1;
    for (int i = 0; i < shape->counts[0]; i++)
        shape->hosts *= shape->rows[0][i];
    shape->links = shape->hosts * shape->counts[0];
    return true;
}

static bool read_fat_tree(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    const int *counts = shape->counts, *children = shape->rows[1], *parents = shape->rows[2], *cables = shape->rows[3];
    if (!read_four_parts(element, shape) || counts[0] != 1 || counts[1] != shape->rows[0][0] ||
        counts[2] != counts[1] || counts[3] != counts[1])
        return reader_refuse(reader, element,
                             "topo_parameters of a fat tree are LEVELS;CHILDREN;PARENTS;CABLES, with a number for each "
                             "level in the last three, such as \"2;32,32;1,16;1,1\"");
    shape->hosts = 1;
    shape->links = 0;
    for (int level = 0; level < counts[1]; level++)
        shape->hosts *= children[level];
    double below = shape->hosts, switches = 0;
    for (int level = 0; level < counts[1]; level++) {
        shape->links += below * parents[level] * cables[level];
        below = below / children[level] * parents[level];
        switches += below;
    }
    return switches <= shape->hosts || !*element_text(element, "limiter_link") ||
           reader_refuse(reader, element, "SimGrid cannot give limiter_link to more switches than hosts");
}

static bool read_dragonfly(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    if (!read_four_parts(element, shape) || memcmp(shape->counts, (int[]){2, 2, 2, 1}, sizeof shape->counts) != 0)
        return reader_refuse(reader, element,
                             "topo_parameters of a dragonfly are GROUPS,CABLES;CHASSIS,CABLES;ROUTERS,CABLES;HOSTS, "
                             "such as \"8,4;1,1;16,1;4\"");
    double groups = shape->rows[0][0], chassis = shape->rows[1][0], routers = shape->rows[2][0];
    double switches = groups * chassis * routers;
    shape->hosts = switches * shape->rows[3][0];
    shape->links = shape->hosts + switches * (routers + chassis - 2) / 2 + groups * (groups - 1) / 2;
    if (groups <= routers)
        return true;
    g_autofree char *bandwidth = units_spell(schema_number(element, "bw", 0), UNIT_BANDWIDTH);
    g_autofree char *latency = units_spell(schema_number(element, "lat", 0), UNIT_TIME);
    g_autofree char *speed = units_spell(schema_number(element, "speed", 0), UNIT_SPEED);
    return reader_refuse(
        reader, element,
        "SimGrid crashes on a dragonfly with more groups (%.0f) than routers in a chassis (%.0f); "
        "make a good one with: rmasim platform new dragonfly --hosts %.0f --groups %.0f --routers %.0f "
        "--cores %.0f --speed %s --bandwidth %s --latency %s",
        groups, routers, shape->hosts, groups, chassis * routers, schema_number(element, "core", 1), speed, bandwidth,
        latency);
}

/* Returns the numbers of a radical such as "0-7,16", or NULL. */
static GArray *read_radical(reader_t *reader, const xmlNode *element)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int));
    g_auto(GStrv) ranges = g_strsplit(element_text(element, "radical"), ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        gint64 first, last;
        if (!ends[0] || !g_ascii_string_to_signed(g_strstrip(ends[0]), 10, 0, G_MAXINT - 1, &first, NULL) ||
            !g_ascii_string_to_signed(g_strstrip(ends[ends[1] != NULL]), 10, first, G_MAXINT - 1, &last, NULL)) {
            reader_refuse(reader, element, "radical of <%s>: '%s' is not a number or a rising range such as 0-15",
                          element->name, *range);
            return NULL;
        }
        if (numbers->len + last - first >= PLATFORM_MAX_HOSTS) {
            reader_refuse(reader, element, "more hosts than the limit of %d", PLATFORM_MAX_HOSTS);
            return NULL;
        }
        for (int number = (int)first; number <= last; number++)
            g_array_append_val(numbers, number);
    }
    return g_steal_pointer(&numbers);
}

static platform_host_t *add_numbered_host(reader_t *reader, const xmlNode *element, zone_t *zone, int number)
{
    g_autofree char *name =
        g_strdup_printf("%s%d%s", element_text(element, "prefix"), number, element_text(element, "suffix"));
    return zones_add_host(reader, element, zone, name);
}

static bool add_host_link(reader_t *reader, const xmlNode *element, const char *name, bool is_split,
                          const platform_host_t *host, const zone_t *zone)
{
    platform_link_t *link = zones_add_link(reader, element, name, is_split);
    if (!link)
        return false;
    link->host = host->host.name;
    link->cluster = zone->name;
    return true;
}

static bool is_shared(const xmlNode *element)
{
    return g_str_equal(element_text(element, "sharing_policy"), "SHARED");
}

bool clusters_read_cabinet(reader_t *reader, xmlNode *element, zone_t *zone)
{
    g_autoptr(GArray) numbers = read_radical(reader, element);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        platform_host_t *host = add_numbered_host(reader, element, zone, g_array_index(numbers, int, i));
        if (!host)
            return false;
        host->has_link = true;
        g_autofree char *link_name = g_strconcat("link_", host->host.name, NULL);
        if (!add_host_link(reader, element, link_name, true, host, zone))
            return false;
    }
    return numbers != NULL;
}

/* The router and links that SimGrid makes for a flat cluster, which routes may name. */
static bool add_flat_names(reader_t *reader, const xmlNode *element, zone_t *zone, const GArray *numbers)
{
    guint first = reader->platform->hosts->len - numbers->len;
    /* Nothing else can name the links of an outermost cluster. */
    for (guint i = 0; zone->parent && i < numbers->len; i++) {
        g_autofree char *name = g_strdup_printf("%s_link_%d", zone->name, g_array_index(numbers, int, i));
        if (!add_host_link(reader, element, name, !is_shared(element),
                           platform_host(reader->platform, (int)(first + i)), zone))
            return false;
    }
    g_autofree char *backbone = g_strconcat(zone->name, "_backbone", NULL);
    if (*element_text(element, "bb_bw") && !zones_add_link(reader, element, backbone, false))
        return false;
    g_autofree char *router =
        g_strconcat(element_text(element, "prefix"), zone->name, "_router", element_text(element, "suffix"), NULL);
    const char *router_id = element_text(element, "router_id");
    return zones_add_point(reader, element, zone, *router_id ? router_id : router, POINT_ROUTER);
}

static bool check_combinations(reader_t *reader, const xmlNode *element, bool is_flat)
{
    bool has_backbone = *element_text(element, "bb_bw");
    if (schema_number(element, "loopback_lat", 0) > 0 && !*element_text(element, "loopback_bw"))
        return reader_refuse(reader, element, "loopback_lat needs loopback_bw");
    if (schema_number(element, "bb_lat", 0) > 0 && !has_backbone)
        return reader_refuse(reader, element, "bb_lat needs bb_bw");
    if (is_flat && *element_text(element, "topo_parameters"))
        return reader_refuse(reader, element, "topo_parameters needs a topology other than FLAT");
    if (!is_flat && has_backbone)
        reader_warn(reader, element, "bb_bw and bb_lat are ignored: only a FLAT cluster has a backbone");
    if (!is_flat && *element_text(element, "router_id"))
        reader_warn(reader, element, "router_id is ignored: only a FLAT cluster has a router");
    if (g_str_equal(element_text(element, "sharing_policy"), "FATPIPE"))
        return reader_refuse(reader, element,
                             "SimGrid would make the links of a FATPIPE cluster SHARED: use SPLITDUPLEX, or <link>s");
    return true;
}

static bool read_shape(reader_t *reader, const xmlNode *element, guint numbers, shape_t *shape)
{
    const char *topology = element_text(element, "topology");
    *shape = (shape_t){.hosts = numbers, .links = numbers};
    if ((g_str_equal(topology, "TORUS") && !read_torus(reader, element, shape)) ||
        (g_str_equal(topology, "FAT_TREE") && !read_fat_tree(reader, element, shape)) ||
        (g_str_equal(topology, "DRAGONFLY") && !read_dragonfly(reader, element, shape)))
        return false;
    return shape->hosts == numbers ||
           reader_refuse(reader, element, "topo_parameters makes %.0f hosts, but the radical numbers %u", shape->hosts,
                         numbers);
}

bool clusters_check_limits(reader_t *reader, xmlNode *element)
{
    shape_t shape = {.hosts = element_is(element, "host") || element_is(element, "peer"),
                     .links = element_is(element, "link")};
    if (element_is(element, "cluster") || element_is(element, "cabinet")) {
        g_autoptr(GArray) numbers = read_radical(reader, element);
        if (!numbers || !read_shape(reader, element, numbers->len, &shape))
            return false;
    }
    if ((reader->host_count += shape.hosts) > PLATFORM_MAX_HOSTS)
        return reader_refuse(reader, element, "more hosts than the limit of %d", PLATFORM_MAX_HOSTS);
    if ((reader->link_count += shape.links) > PLATFORM_MAX_LINKS)
        return reader_refuse(reader, element, "more links than the limit of %d", PLATFORM_MAX_LINKS);
    for (xmlNode *child = xmlFirstElementChild(element); child; child = xmlNextElementSibling(child))
        if (!clusters_check_limits(reader, child))
            return false;
    return true;
}

bool clusters_read_cluster(reader_t *reader, xmlNode *element, zone_t *parent)
{
    bool is_flat = !*element_text(element, "topology") || g_str_equal(element_text(element, "topology"), "FLAT");
    zone_t *zone = zones_add(reader, element, parent, ZONE_GENERATED);
    if (!zone || !check_combinations(reader, element, is_flat))
        return false;
    g_autoptr(GArray) numbers = read_radical(reader, element);

    reader->cluster = element;
    zone->loopback_bandwidth = schema_number(element, "loopback_bw", 0);
    zone->loopback_latency = schema_number(element, "loopback_lat", 0);
    for (guint i = 0; i < numbers->len; i++)
        if (!add_numbered_host(reader, element, zone, g_array_index(numbers, int, i)))
            return false;
    return !is_flat || add_flat_names(reader, element, zone, numbers);
}

static void wire_star(reader_t *reader, wiring_t *wiring, const xmlNode *element)
{
    wiring_make_star(wiring);
    wiring->cluster = platform_host(reader->platform, 0)->zone->name;
    wiring->numbers = read_radical(reader, element);
    wiring->backbone = (link_facts_t){
        .bandwidth = schema_number(element, "bb_bw", 0),
        .latency = schema_number(element, "bb_lat", 0),
        .tier = 2,
        .is_fatpipe = g_str_equal(element_text(element, "bb_sharing_policy"), "FATPIPE"),
    };
    wiring->tier_names[2] = "backbone";
}

/* A <trace_connect> may name a link of a flat cluster. */
static bool has_varying_link(const reader_t *reader)
{
    GHashTableIter links;
    g_hash_table_iter_init(&links, reader->platform->links);
    for (platform_link_t *link; reader->connections->len && g_hash_table_iter_next(&links, NULL, (void **)&link);)
        if (link->facts.bandwidth_series || link->facts.latency_series)
            return true;
    return false;
}

wiring_t *clusters_wire(reader_t *reader)
{
    const xmlNode *element = reader->cluster;
    const platform_t *platform = reader->platform;
    const zone_t *zone = platform_host(platform, 0)->zone;
    int hosts = (int)platform->hosts->len;
    shape_t shape;
    if (zone->kind != ZONE_GENERATED || zone != platform_host(platform, hosts - 1)->zone || has_varying_link(reader) ||
        !read_shape(reader, element, hosts, &shape))
        return NULL;

    wiring_t *wiring = reader_new_wiring(reader);
    const char *topology = element_text(element, "topology");
    int(*rows)[WIRING_MAX_LEVELS] = shape.rows;
    if (g_str_equal(topology, "TORUS"))
        wiring_make_torus(wiring, shape.counts[0], rows[0]);
    else if (g_str_equal(topology, "FAT_TREE"))
        wiring_make_fat_tree(wiring, rows[0][0], rows[1], rows[2], rows[3]);
    else if (g_str_equal(topology, "DRAGONFLY"))
        wiring_make_cluster_dragonfly(wiring, (int[]){rows[0][0], rows[1][0], rows[2][0]},
                                      (int[]){rows[0][1], rows[1][1], rows[2][1]});
    else
        wire_star(reader, wiring, element);
    wiring->bandwidth = schema_number(element, "bw", 0);
    wiring->latency = schema_number(element, "lat", 0);
    wiring->is_shared = is_shared(element);
    wiring->limiter_bandwidth = schema_number(element, "limiter_link", 0);
    /* The switch of a flat cluster has no limiter. */
    if (wiring->limiter_bandwidth > 0)
        wiring->limited_nodes = wiring->numbers ? hosts : (int)wiring->names->len;
    return wiring;
}
