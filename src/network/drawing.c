/* A platform in Graphviz's language. Where there are many hosts, those of one switch or one zone become one box. */
#include "network/describe.h"

#include "platform/subnet.h"

#include <math.h>

enum { MOST_HOSTS_SHOWN = 64 };

static const char HOST_STYLE[] = "shape=box, style=filled, fillcolor=\"#dbe9f6\"";
static const char SWITCH_STYLE[] = "shape=ellipse, style=filled, fillcolor=\"#fde9c9\"";

/* A string that Graphviz shows as it is. */
static void append_quoted(GString *text, const char *name)
{
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(text, "\"%s\"", escaped->str);
}

static void append_node(GString *text, const char *key, const char *label, const char *style)
{
    g_string_append_printf(text, "  %s [%s, label=", key, style);
    append_quoted(text, label);
    g_string_append(text, "];\n");
}

/* The hosts of one switch. */
typedef struct {
    int first, last, count;
} box_t;

static void append_wired_node(GString *text, const wiring_t *wiring, int node, const char *label, const box_t *box)
{
    g_autofree char *key = g_strdup_printf("n%d", box ? box->first : node);
    g_autoptr(GString) style = g_string_new(box || node < wiring->hosts ? HOST_STYLE : SWITCH_STYLE);
    /* A dragonfly's routers stand in a circle, with their hosts outside it. */
    if (wiring->kind == WIRING_DRAGONFLY && node >= wiring->hosts) {
        int routers = (int)wiring->names->len - wiring->hosts;
        double angle = 2 * G_PI * (node - wiring->hosts) / routers, radius = 40 + 14 * routers + (box ? 110 : 0);
        g_string_append_printf(style, ", pos=\"%.0f,%.0f!\"", radius * sin(angle), radius * cos(angle));
    }
    g_autoptr(GString) lines = g_string_new(label);
    g_string_replace(lines, " router", "\nrouter", 1);
    append_node(text, key, lines->str, style->str);
}

static int draw_wiring(const wiring_t *wiring, GString *text)
{
    static const char *const layouts[] = {
        [WIRING_STAR] = "layout=twopi, overlap=scale",
        [WIRING_FAT_TREE] = "layout=dot, rankdir=BT, ranksep=1.5, splines=line",
        [WIRING_TORUS] = "layout=neato, overlap=scale",
        [WIRING_DRAGONFLY] = "layout=neato, inputscale=72",
        [WIRING_SUBNET] = "layout=dot, rankdir=BT, ranksep=1.5, splines=line",
    };
    static const char *const colours[] = {"#d9770680", "#6b728080", "#2563eb80"};
    const char **names = (const char **)wiring->names->pdata;
    bool has_boxes =
        wiring->kind == WIRING_DRAGONFLY || (wiring->kind != WIRING_TORUS && wiring->hosts > MOST_HOSTS_SHOWN);
    g_autofree box_t *boxes = g_new0(box_t, wiring->names->len);
    g_string_append_printf(text, "  graph [%s];\n", layouts[wiring->kind]);
    int edges = 0;
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way += 2) {
        const cable_t *cable = wiring_cable(wiring, way);
        int lower = MIN(cable->ends[0], cable->ends[1]), upper = MAX(cable->ends[0], cable->ends[1]);
        if (wiring->kind == WIRING_SUBNET && subnet_level(wiring, lower) > subnet_level(wiring, upper)) {
            upper = lower;
            lower = MAX(cable->ends[0], cable->ends[1]);
        }
        box_t *box = has_boxes && lower < wiring->hosts ? &boxes[upper] : NULL;
        if (box)
            *box = (box_t){box->count ? box->first : lower, lower, box->count + 1};
        if (box && box->count > 1)
            continue;
        g_string_append_printf(text, "  n%d -- n%d [color=\"%s\"];\n", lower, upper,
                               colours[cable->tier % G_N_ELEMENTS(colours)]);
        edges++;
    }
    for (int node = has_boxes ? wiring->hosts : 0; node < (int)wiring->names->len; node++) {
        append_wired_node(text, wiring, node, names[node], NULL);
        const box_t *box = &boxes[node];
        if (box->count == 0)
            continue;
        g_autofree char *label =
            g_strconcat(names[box->first], box->count > 1 ? "\nto " : NULL, names[box->last], NULL);
        append_wired_node(text, wiring, node, label, box);
    }
    return edges;
}

/* Without a wiring there are no switches to draw, so hosts and links are joined as the routes join them. */
typedef struct {
    topology_t *topology;
    GString *text;
    bool has_boxes;
    GHashTable *keys; /* of the nodes so far, by their style and label */
    GHashTable *edges;
} sketch_t;

static const char *find_node(sketch_t *sketch, const char *label, const char *style)
{
    g_autofree char *identity = g_strconcat(style, label, NULL);
    char *key = g_hash_table_lookup(sketch->keys, identity);
    if (!key) {
        key = g_strdup_printf("n%u", g_hash_table_size(sketch->keys));
        g_hash_table_insert(sketch->keys, g_steal_pointer(&identity), key);
        append_node(sketch->text, key, label, style);
    }
    return key;
}

static bool is_boxed(const sketch_t *sketch, const platform_host_t *host)
{
    return sketch->has_boxes && (host->zone->kind == ZONE_GENERATED || host->zone->members > MOST_HOSTS_SHOWN / 4);
}

static const char *find_host(sketch_t *sketch, const platform_host_t *host)
{
    if (!is_boxed(sketch, host))
        return find_node(sketch, host->host.name, HOST_STYLE);
    g_autofree char *label = g_strconcat("the hosts of\n", host->zone->name, NULL);
    return find_node(sketch, label, HOST_STYLE);
}

static const char *join(sketch_t *sketch, const char *first, const char *second)
{
    bool is_rising = strcmp(first, second) < 0;
    char *edge = g_strconcat(is_rising ? first : second, " -- ", is_rising ? second : first, NULL);
    if (g_hash_table_add(sketch->edges, edge) && first != second)
        g_string_append_printf(sketch->text, "  %s;\n", edge);
    return second;
}

static void draw_route(void *context, int source, int destination, const route_t *route)
{
    sketch_t *sketch = context;
    const platform_t *platform = topology_platform(sketch->topology);
    const platform_host_t *from = platform_host(platform, source), *to = platform_host(platform, destination);
    const char *previous = find_host(sketch, from);
    if (!route || (from->zone == to->zone && is_boxed(sketch, from)))
        return;
    for (int hop = 0; hop < route->count; hop++) {
        link_facts_t link = topology_link(sketch->topology, route->links[hop]);
        const platform_host_t *owner = link.owners[0] == from->host.name ? from : to;
        if (link.is_limiter || (link.owners[0] == owner->host.name && is_boxed(sketch, owner)))
            continue;
        g_autofree char *id = topology_link_id(sketch->topology, route->links[hop]);
        if (g_str_has_suffix(id, "_UP") || g_str_has_suffix(id, "_DOWN"))
            *strrchr(id, '_') = '\0';
        previous = join(sketch, previous, find_node(sketch, id, "shape=plain, fontcolor=\"#2563eb\""));
    }
    join(sketch, previous, find_host(sketch, to));
}

int describe_graph(topology_t *topology, GString *text)
{
    const platform_t *platform = topology_platform(topology);
    g_string_append(text, "graph platform {\n  graph [outputorder=edgesfirst, size=\"40,40\"];\n"
                          "  node [fontname=sans, fontsize=10];\n");
    int count;
    if (platform->wiring) {
        count = draw_wiring(platform->wiring, text);
    } else {
        g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_autoptr(GHashTable) edges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        sketch_t sketch = {topology, text, platform->hosts->len > MOST_HOSTS_SHOWN, keys, edges};
        g_string_append(text, "  graph [layout=neato, overlap=false];\n  edge [color=\"#6b728080\"];\n");
        find_host(&sketch, platform_host(platform, 0));
        topology_count_links(topology); /* for the owners */
        topology_visit_routes(topology, draw_route, &sketch);
        count = (int)g_hash_table_size(edges);
    }
    g_string_append(text, "}\n");
    return count;
}
