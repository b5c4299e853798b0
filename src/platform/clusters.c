/* <cluster> and <cabinet>, which stand for many hosts and their links. */
#include "platform/reader.h"

#include <string.h>

enum { MAX_LEVELS = 16 }; /* of a fat tree, and dimensions of a torus */

/* What topo_parameters says. */
typedef struct {
    double hosts, links;
    /* Hosts of one switch, whose indices are equal modulo `lanes`, are of one route class. */
    int switch_hosts, lanes;
} shape_t;

/* Reads numbers between commas. Returns how many, or 0 if the text is not that. */
static int read_numbers(const char *text, double numbers[MAX_LEVELS])
{
    g_auto(GStrv) words = g_strsplit(text, ",", MAX_LEVELS);
    int count = 0;
    for (gint64 number; words[count]; count++) {
        if (!g_ascii_string_to_signed(g_strstrip(words[count]), 10, 1, G_MAXINT, &number, NULL))
            return 0;
        numbers[count] = (double)number;
    }
    return count;
}

/* Fills one row for each part between semicolons, and `counts` with the rows' lengths. */
static bool read_four_parts(const char *text, double rows[4][MAX_LEVELS], int counts[4])
{
    g_auto(GStrv) parts = g_strsplit(text, ";", 5);
    if (g_strv_length(parts) != 4)
        return false;
    for (int i = 0; i < 4; i++)
        if (!(counts[i] = read_numbers(parts[i], rows[i])))
            return false;
    return true;
}

static bool read_torus(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    double sizes[MAX_LEVELS];
    int dimensions = read_numbers(element_text(element, "topo_parameters"), sizes);
    if (!dimensions)
        return reader_refuse(reader, element, "topo_parameters of a torus are up to %d sizes, such as \"8,8,4\"",
                             MAX_LEVELS);
    *shape = (shape_t){.hosts = 1, .switch_hosts = 1, .lanes = 1};
    for (int i = 0; i < dimensions; i++)
        shape->hosts *= sizes[i];
    shape->links = shape->hosts * dimensions;
    return true;
}

static bool read_fat_tree(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    double rows[4][MAX_LEVELS];
    int counts[4];
    if (!read_four_parts(element_text(element, "topo_parameters"), rows, counts) || counts[0] != 1 ||
        counts[1] != rows[0][0] || counts[2] != counts[1] || counts[3] != counts[1])
        return reader_refuse(reader, element,
                             "topo_parameters of a fat tree are LEVELS;CHILDREN;PARENTS;CABLES, with a number for each "
                             "level in the last three, such as \"2;32,32;1,16;1,1\"");
    const double *children = rows[1], *parents = rows[2], *cables = rows[3];
    double hosts = 1, lanes = 1, links = 0, switches = 0;
    for (int level = 0; level < counts[1]; level++) {
        hosts *= children[level];
        lanes *= cables[level];
    }
    double below = hosts;
    for (int level = 0; level < counts[1]; level++) {
        links += below * parents[level] * cables[level];
        below = below / children[level] * parents[level];
        switches += below;
    }
    if (switches > hosts && *element_text(element, "limiter_link"))
        return reader_refuse(reader, element, "SimGrid cannot give limiter_link to more switches than hosts");
    bool one_way_up = parents[0] * cables[0] == 1 && lanes < children[0];
    *shape = (shape_t){hosts, links, one_way_up ? (int)children[0] : 1, one_way_up ? (int)lanes : 1};
    return true;
}

static bool read_dragonfly(reader_t *reader, const xmlNode *element, shape_t *shape)
{
    double rows[4][MAX_LEVELS];
    int counts[4];
    if (!read_four_parts(element_text(element, "topo_parameters"), rows, counts) ||
        memcmp(counts, (int[]){2, 2, 2, 1}, sizeof counts) != 0)
        return reader_refuse(reader, element,
                             "topo_parameters of a dragonfly are GROUPS,CABLES;CHASSIS,CABLES;ROUTERS,CABLES;HOSTS, "
                             "such as \"8,4;1,1;16,1;4\"");
    double groups = rows[0][0], chassis = rows[1][0], routers = rows[2][0];
    if (groups > routers)
        return reader_refuse(
            reader, element,
            "SimGrid cannot route a dragonfly with more groups (%.0f) than routers in a chassis (%.0f)", groups,
            routers);
    double switches = groups * chassis * routers;
    double links = switches * (rows[3][0] + (routers + chassis - 2) / 2) + groups * (groups - 1) / 2;
    *shape = (shape_t){switches * rows[3][0], links, (int)rows[3][0], 1};
    return true;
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
        if (reader->platform->hosts->len + numbers->len + last - first >= PLATFORM_MAX_HOSTS) {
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

bool clusters_read_cabinet(reader_t *reader, xmlNode *element, zone_t *zone)
{
    g_autoptr(GArray) numbers = read_radical(reader, element);
    for (guint i = 0; numbers && i < numbers->len; i++) {
        platform_host_t *host = add_numbered_host(reader, element, zone, g_array_index(numbers, int, i));
        if (!host)
            return false;
        host->has_link = true;
        g_autofree char *link_name = g_strconcat("link_", host->host.name, NULL);
        if (!zones_add_link(reader, element, link_name, true))
            return false;
    }
    return numbers != NULL;
}

/* The router and links that SimGrid makes for a flat cluster, which routes may name. */
static bool add_flat_names(reader_t *reader, const xmlNode *element, zone_t *zone, const GArray *numbers)
{
    const char *policy = element_text(element, "sharing_policy");
    /* Nothing else can name the links of an outermost cluster. */
    for (guint i = 0; zone->parent && i < numbers->len; i++) {
        g_autofree char *name = g_strdup_printf("%s_link_%d", zone->name, g_array_index(numbers, int, i));
        if (!zones_add_link(reader, element, name, !*policy || g_str_equal(policy, "SPLITDUPLEX")))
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
    *shape = (shape_t){numbers, numbers, (int)numbers, 1};
    if ((g_str_equal(topology, "TORUS") && !read_torus(reader, element, shape)) ||
        (g_str_equal(topology, "FAT_TREE") && !read_fat_tree(reader, element, shape)) ||
        (g_str_equal(topology, "DRAGONFLY") && !read_dragonfly(reader, element, shape)))
        return false;
    if (shape->hosts != numbers)
        return reader_refuse(reader, element, "topo_parameters makes %.0f hosts, but the radical numbers %u",
                             shape->hosts, numbers);
    reader->link_count += shape->links;
    return reader->link_count <= PLATFORM_MAX_LINKS ||
           reader_refuse(reader, element, "more links than the limit of %d", PLATFORM_MAX_LINKS);
}

bool clusters_read_cluster(reader_t *reader, xmlNode *element, zone_t *parent)
{
    bool is_flat = !*element_text(element, "topology") || g_str_equal(element_text(element, "topology"), "FLAT");
    zone_t *zone = zones_add(reader, element, parent, ZONE_GENERATED);
    if (!zone || !check_combinations(reader, element, is_flat))
        return false;
    g_autoptr(GArray) numbers = read_radical(reader, element);
    shape_t shape;
    if (!numbers || !read_shape(reader, element, numbers->len, &shape))
        return false;

    zone->own_links = shape.switch_hosts == 1 ? 0 : 1 + (*element_text(element, "limiter_link") != '\0');
    zone->loopback_bandwidth = schema_number(element, "loopback_bw", 0);
    zone->loopback_latency = schema_number(element, "loopback_lat", 0);
    int first = (int)reader->platform->hosts->len;
    for (int i = 0; i < (int)numbers->len; i++) {
        platform_host_t *host = add_numbered_host(reader, element, zone, g_array_index(numbers, int, i));
        if (!host)
            return false;
        host->route_class = first + i - i % shape.switch_hosts + i % shape.lanes;
    }
    return !is_flat || add_flat_names(reader, element, zone, numbers);
}
