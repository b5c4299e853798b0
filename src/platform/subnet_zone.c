/* Reads a zone that has the property rmasim.routing as a subnet. Each <link> is a cable, whose ends are those of the
 * one <route> over it. SimGrid allows one route between two nodes, so a parallel cable names the link that it lies
 * beside instead. The properties are kept as attributes of their elements. */
#include "platform/reader.h"
#include "platform/subnet.h"

#include <stdio.h>

typedef struct {
    int ends[2]; /* as the link's way up leads */
    int parallel_cables;
} span_t;

typedef struct {
    reader_t *reader;
    wiring_t *wiring;
    GHashTable *switches; /* their nodes, by name */
    GHashTable *spans;    /* by the name of a link that a route passes */
    GArray *ports;        /* by way */
} cabling_t;

bool subnet_zone_has_property(const char *id)
{
    return g_strv_contains((const char *[]){SUBNET_ROUTING, SUBNET_PORTS, SUBNET_BESIDE, NULL}, id);
}

bool subnet_zone_read_property(reader_t *reader, const xmlNode *element)
{
    xmlNode *owner = element->parent;
    const char *id = element_text(element, "id");
    g_autofree char *value = g_strstrip(g_strdup(element_text(element, "value")));
    bool is_routing = g_str_equal(id, SUBNET_ROUTING);
    if (is_routing && (!element_is(owner, "zone") || !element_is(owner->parent, "platform")))
        return reader_refuse(reader, element, "the property '%s' belongs in the outermost <zone>", id);
    if (!is_routing && (!element_is(owner, "link") || !*element_text(owner->parent, SUBNET_ROUTING)))
        return reader_refuse(reader, element,
                             "the property '%s' belongs in a <link> of a zone that begins with '" SUBNET_ROUTING "'",
                             id);
    if (!*value || *element_text(owner, id))
        return reader_refuse(reader, element, "the property '%s' %s", id, *value ? "is given twice" : "has no value");
    xmlSetProp(owner, BAD_CAST id, BAD_CAST value);
    return true;
}

static int node_of(const cabling_t *cabling, const char *name)
{
    const point_t *point = g_hash_table_lookup(cabling->reader->points, name);
    return point->kind == POINT_HOST ? point->host : GPOINTER_TO_INT(g_hash_table_lookup(cabling->switches, name));
}

static bool add_switch(cabling_t *cabling, xmlNode *router)
{
    const char *name = element_text(router, "id");
    g_hash_table_insert(cabling->switches, (char *)name, GINT_TO_POINTER(cabling->wiring->names->len));
    wiring_add_switch(cabling->wiring, "%s", name);
    return true;
}

static bool add_span(cabling_t *cabling, xmlNode *route)
{
    const xmlNode *hop = xmlFirstElementChild(route);
    bool is_down = g_str_equal(element_text(hop, "direction"), "DOWN");
    if (xmlChildElementCount(route) != 1 || g_str_equal(element_text(route, "symmetrical"), "NO") ||
        (!is_down && !g_str_equal(element_text(hop, "direction"), "UP")))
        return reader_refuse(cabling->reader, route,
                             "under '" SUBNET_ROUTING "', a route must be symmetrical and pass one SPLITDUPLEX link");
    span_t *span = g_new0(span_t, 1);
    span->ends[is_down] = node_of(cabling, element_text(route, "src"));
    span->ends[!is_down] = node_of(cabling, element_text(route, "dst"));
    return g_hash_table_insert(cabling->spans, (char *)element_text(hop, "id"), span) ||
           reader_refuse(cabling->reader, route, "the link '%s' is a cable, and already on another route",
                         element_text(hop, "id"));
}

static bool add_ports(cabling_t *cabling, const xmlNode *link)
{
    const char *text = element_text(link, SUBNET_PORTS);
    int ports[2] = {0}, length = 0;
    if (*text && (sscanf(text, "%6d ,%6d%n", &ports[0], &ports[1], &length) != 2 || text[length]))
        return reader_refuse(cabling->reader, link, SUBNET_PORTS ": '%.64s' is not two numbers, such as 19,3", text);
    g_array_append_vals(cabling->ports, ports, 2);
    return true;
}

static bool add_cable(cabling_t *cabling, xmlNode *element)
{
    const char *id = element_text(element, "id"), *beside = element_text(element, SUBNET_BESIDE);
    const platform_link_t *link = g_hash_table_lookup(cabling->reader->platform->links, id);
    span_t *span = g_hash_table_lookup(cabling->spans, *beside ? beside : id);
    if (!span)
        return reader_refuse(cabling->reader, element, "no <route> passes the link '%.300s', so it has no ends",
                             *beside ? beside : id);
    if (!link->is_split || (*beside && g_hash_table_contains(cabling->spans, id)))
        return reader_refuse(cabling->reader, element, "a link beside another must be SPLITDUPLEX, and on no route");
    declared_cable_t cable = {.id = g_string_chunk_insert(cabling->wiring->strings, id),
                              .ways = {link->facts, link->facts},
                              .parallel_index = *beside ? ++span->parallel_cables : 0};
    g_array_append_val(cabling->wiring->declared, cable);
    wiring_add_cable(cabling->wiring, span->ends[0], span->ends[1], 0, 1);
    return add_ports(cabling, element);
}

static bool read_each(cabling_t *cabling, xmlNode *zone, const char *name, bool (*read)(cabling_t *, xmlNode *))
{
    for (xmlNode *child = xmlFirstElementChild(zone); child; child = xmlNextElementSibling(child))
        if (element_is(child, name) && !read(cabling, child))
            return false;
    return true;
}

static bool check_members(reader_t *reader, xmlNode *zone)
{
    static const char *const members[] = {"host", "router", "link", "route", "trace", "trace_connect", NULL};
    for (xmlNode *child = xmlFirstElementChild(zone); child; child = xmlNextElementSibling(child))
        if (!g_strv_contains(members, (const char *)child->name))
            return reader_refuse(reader, child, "<%s> cannot stand in a zone with '" SUBNET_ROUTING "'", child->name);
    return true;
}

bool subnet_zone_read(reader_t *reader, xmlNode *root)
{
    xmlNode *zone = xmlFirstElementChild(root);
    while (zone && !*element_text(zone, SUBNET_ROUTING))
        zone = xmlNextElementSibling(zone);
    if (!zone)
        return true;
    wiring_t *wiring = reader->platform->wiring = reader_new_wiring(reader);
    wiring->declared = g_array_new(FALSE, FALSE, sizeof(declared_cable_t));
    g_autoptr(GHashTable) switches = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) spans = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) ports = g_array_new(FALSE, FALSE, sizeof(int));
    cabling_t cabling = {reader, wiring, switches, spans, ports};
    if (!check_members(reader, zone) || !read_each(&cabling, zone, "router", add_switch) ||
        !read_each(&cabling, zone, "route", add_span) || !read_each(&cabling, zone, "link", add_cable))
        return false;
    subnet_routing_t routing;
    g_autoptr(GError) fault = NULL;
    return (subnet_parse_routing(element_text(zone, SUBNET_ROUTING), &routing, &fault) &&
            wiring_make_subnet(wiring, routing, (const int *)ports->data, &fault)) ||
           reader_refuse(reader, zone, SUBNET_ROUTING ": %s", fault->message);
}
