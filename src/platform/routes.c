/* Routes between the members of a zone. */
#include "platform/reader.h"

static const point_t *find_point(reader_t *reader, const xmlNode *element, const char *attribute, bool wants_zone)
{
    const char *name = element_text(element, attribute);
    const point_t *point = g_hash_table_lookup(reader->points, name);
    const char *wanted = wants_zone ? "zone" : "host or router";
    if (!point)
        reader_refuse(reader, element, "%s of <%s>: unknown %s '%s'", attribute, element->name, wanted, name);
    else if ((point->kind == POINT_ZONE) != wants_zone)
        reader_refuse(reader, element, "%s of <%s>: '%s' is not a %s", attribute, element->name, name, wanted);
    else
        return point;
    return NULL;
}

/* A bypass may reach into inner zones; other routes join the zone's own members. */
static const point_t *find_end(reader_t *reader, const xmlNode *element, const zone_t *zone, const char *attribute,
                               const char *gateway_attribute)
{
    bool joins_zones = *element_text(element, gateway_attribute);
    const point_t *end = find_point(reader, element, attribute, joins_zones);
    if (!end)
        return NULL;
    bool is_bypass = g_str_has_prefix((const char *)element->name, "bypass");
    if (is_bypass ? zone_common(end->parent, zone) != zone : end->parent != zone) {
        reader_refuse(reader, element, "'%s' is not a member of the zone '%s'", element_text(element, attribute),
                      zone->name);
        return NULL;
    }
    if (!joins_zones)
        return end;
    const point_t *gateway = find_point(reader, element, gateway_attribute, false);
    if (gateway && zone_common(gateway->parent, end->zone) != end->zone) {
        reader_refuse(reader, element, "the gateway '%s' is not inside the zone '%s'",
                      element_text(element, gateway_attribute), end->zone->name);
        return NULL;
    }
    return gateway ? end : NULL;
}

/* `direction` is NULL where the format has none. */
static bool use_link(reader_t *reader, const xmlNode *element, const char *name, const char *direction,
                     bool inside_host)
{
    platform_link_t *link = g_hash_table_lookup(reader->platform->links, name);
    if (!link)
        return reader_refuse(reader, element, "unknown link '%s'", name);
    g_autofree char *up_name = g_strconcat(name, "_UP", NULL);
    bool has_two_ways = link->is_split && g_hash_table_lookup(reader->platform->links, up_name) == link;
    bool is_directed = direction && *direction && !g_str_equal(direction, "NONE");
    if (has_two_ways && !direction)
        return reader_refuse(reader, element, "the link '%s' is SPLITDUPLEX: name %s_UP or %s_DOWN", name, name, name);
    if (has_two_ways && !is_directed)
        return reader_refuse(reader, element, "the link '%s' is SPLITDUPLEX: give direction=\"UP\" or \"DOWN\"", name);
    if (!has_two_ways && is_directed)
        return reader_refuse(reader, element, "the link '%s' has no direction, as it is not SPLITDUPLEX", name);
    *(inside_host ? &link->inside_host : &link->between_hosts) = true;
    return true;
}

static bool claim_route(reader_t *reader, const xmlNode *element, const char *from, const char *to)
{
    return g_hash_table_add(reader->routes, g_strjoin("\n", (const char *)element->name, from, to, NULL)) ||
           reader_refuse(reader, element, "a second route from '%s' to '%s'; a route is symmetrical by default", from,
                         to);
}

bool routes_read_route(reader_t *reader, xmlNode *element, zone_t *zone)
{
    const point_t *source = find_end(reader, element, zone, "src", "gw_src");
    const point_t *destination = source ? find_end(reader, element, zone, "dst", "gw_dst") : NULL;
    if (!destination)
        return false;
    bool is_bypass = g_str_has_prefix((const char *)element->name, "bypass");
    bool is_loop = source == destination;
    if (is_loop && source->kind == POINT_ZONE)
        return reader_refuse(reader, element, "a route from the zone '%s' to itself", source->zone->name);
    if (!is_bypass && (zone->kind == ZONE_NONE || (zone->kind >= ZONE_STAR && !is_loop)))
        return reader_refuse(reader, element, "<%s> needs a zone with Full, Floyd or Dijkstra routing", element->name);
    if (!xmlFirstElementChild(element))
        return reader_refuse(reader, element, "<%s> has no <link_ctn>", element->name);

    const char *from = element_text(element, "src");
    const char *to = element_text(element, "dst");
    bool both_ways = !is_bypass && !is_loop && !g_str_equal(element_text(element, "symmetrical"), "NO");
    if (!claim_route(reader, element, from, to) || (both_ways && !claim_route(reader, element, to, from)))
        return false;
    if (is_loop && source->kind == POINT_HOST)
        platform_host(reader->platform, source->host)->has_route_to_itself = true;
    if (is_loop && !is_bypass)
        xmlSetProp(element, BAD_CAST "symmetrical", BAD_CAST "NO");

    schema_write_start(reader, element);
    for (xmlNode *hop = xmlFirstElementChild(element); hop; hop = xmlNextElementSibling(hop)) {
        if (!use_link(reader, hop, element_text(hop, "id"), element_text(hop, "direction"), is_loop))
            return false;
        schema_write_start(reader, hop);
        schema_write_end(reader, hop);
    }
    schema_write_end(reader, element);
    return true;
}

bool routes_read_host_link(reader_t *reader, xmlNode *element, zone_t *zone)
{
    const char *name = element_text(element, "id");
    const point_t *point = g_hash_table_lookup(reader->points, name);
    if (!point || point->kind != POINT_HOST || point->parent != zone)
        return reader_refuse(reader, element, "unknown host '%s' in the zone '%s'", name, zone->name);
    platform_host_t *host = platform_host(reader->platform, point->host);
    if (host->has_link)
        return reader_refuse(reader, element, "the host '%s' already has its links", name);
    host->has_link = true;
    return use_link(reader, element, element_text(element, "up"), NULL, false) &&
           use_link(reader, element, element_text(element, "down"), NULL, false);
}
