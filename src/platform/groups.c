/* Recognizes a dragonfly that is written out in full, as `rmasim platform new` does it: a zone for each group, and one
 * SPLITDUPLEX link for each host, each pair of routers in a group, and each pair of groups. SimGrid's routes through
 * such a file are the dragonfly's minimal ones. Any other file is left to SimGrid. */
#include "platform/reader.h"

typedef struct {
    const reader_t *reader;
    wiring_t *wiring;
    GHashTable *routers; /* their nodes, by name */
    GHashTable *used;    /* the names of links */
    bool *is_attached;   /* by host */
    gint64 cables[4];    /* by tier */
} survey_t;

static int node_of(const survey_t *survey, const char *name)
{
    const point_t *point = g_hash_table_lookup(survey->reader->points, name);
    return point->kind == POINT_HOST ? point->host : GPOINTER_TO_INT(g_hash_table_lookup(survey->routers, name));
}

static bool add_cable(survey_t *survey, xmlNode *route)
{
    bool is_global = element_is(route, "zoneRoute");
    int first = node_of(survey, element_text(route, is_global ? "gw_src" : "src"));
    int second = node_of(survey, element_text(route, is_global ? "gw_dst" : "dst"));
    wiring_t *wiring = survey->wiring;
    int lower = MIN(first, second);
    bool has_host = lower < wiring->hosts;
    if (MAX(first, second) < wiring->hosts || first == second || xmlChildElementCount(route) != 1 ||
        g_str_equal(element_text(route, "symmetrical"), "NO") ||
        (has_host && (is_global || survey->is_attached[lower])))
        return false;
    const xmlNode *hop = xmlFirstElementChild(route);
    const char *id = element_text(hop, "id");
    bool is_up = g_str_equal(element_text(hop, "direction"), "UP");
    if ((!is_up && !g_str_equal(element_text(hop, "direction"), "DOWN")) || !g_hash_table_add(survey->used, (char *)id))
        return false;

    declared_cable_t cable = {.id = g_string_chunk_insert(wiring->strings, id)};
    for (int way = 0; way < 2; way++) {
        g_autofree char *name = g_strconcat(id, way ? "_DOWN" : "_UP", NULL);
        cable.ways[way] = ((platform_link_t *)g_hash_table_lookup(survey->reader->platform->links, name))->facts;
    }
    g_array_append_val(wiring->declared, cable);
    int tier = has_host ? 1 : 2 + is_global;
    wiring_add_cable(wiring, is_up ? first : second, is_up ? second : first, tier, 1);
    survey->cables[tier]++;
    if (has_host)
        survey->is_attached[lower] = true;
    return true;
}

static bool add_cables(survey_t *survey, xmlNode *zone)
{
    for (xmlNode *child = xmlFirstElementChild(zone); child; child = xmlNextElementSibling(child)) {
        if (g_str_has_prefix((const char *)child->name, "bypass") ||
            (element_is(child, "zone") && !add_cables(survey, child)) ||
            ((element_is(child, "route") || element_is(child, "zoneRoute")) && !add_cable(survey, child)))
            return false;
    }
    return true;
}

/* Returns how many the group has, or 0 if the element is no group. */
static int add_routers(survey_t *survey, xmlNode *group)
{
    const point_t *point = g_hash_table_lookup(survey->reader->points, element_text(group, "id"));
    if (point->zone->kind != ZONE_FLOYD && point->zone->kind != ZONE_DIJKSTRA)
        return 0;
    int count = 0;
    for (xmlNode *child = xmlFirstElementChild(group); child; child = xmlNextElementSibling(child)) {
        if (!element_is(child, "router"))
            continue;
        const char *name = element_text(child, "id");
        g_hash_table_insert(survey->routers, (char *)name, GINT_TO_POINTER(survey->wiring->names->len));
        wiring_add_switch(survey->wiring, "%s", name);
        count++;
    }
    return count;
}

static bool recognize(survey_t *survey, xmlNode *outer)
{
    gint64 groups = 0, size = 0;
    for (xmlNode *child = xmlFirstElementChild(outer); child; child = xmlNextElementSibling(child)) {
        if (!element_is(child, "zone") && !element_is(child, "cluster"))
            continue;
        int routers = add_routers(survey, child);
        if (routers == 0 || (groups++ && routers != size))
            return false;
        size = routers;
    }
    /* No pair has two routes, so the counts show that none is missing. */
    if (groups < 2 || !add_cables(survey, outer) || survey->cables[1] != survey->wiring->hosts ||
        survey->cables[2] != groups * size * (size - 1) / 2 || survey->cables[3] != groups * (groups - 1) / 2)
        return false;
    wiring_make_dragonfly(survey->wiring, (int)groups, 1, (int)size);
    return true;
}

wiring_t *groups_recognize(const reader_t *reader, xmlNode *root)
{
    xmlNode *outer = xmlFirstElementChild(root);
    while (outer && !element_is(outer, "zone"))
        outer = xmlNextElementSibling(outer);
    if (!outer)
        return NULL;
    g_autoptr(GHashTable) routers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *is_attached = g_new0(bool, reader->platform->hosts->len);
    survey_t survey = {reader, reader_new_wiring(reader), routers, used, is_attached, {0}};
    survey.wiring->declared = g_array_new(FALSE, FALSE, sizeof(declared_cable_t));
    if (!recognize(&survey, outer))
        g_clear_pointer(&survey.wiring, wiring_free);
    return survey.wiring;
}
