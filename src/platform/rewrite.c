#include "platform/rewrite.h"

#include "platform/reader.h"

typedef struct {
    const platform_t *platform;
    double latency_scale, bandwidth_scale;
    GError **error;
} rewriter_t;

static void scale(xmlNode *element, const char *const *attributes, unit_kind_t unit, double factor)
{
    for (const char *const *attribute = attributes; factor != 1 && *attribute; attribute++) {
        g_autofree char *text = g_strstrip(g_strdup(element_text(element, *attribute)));
        double value;
        if (!units_parse(text, unit, &value, NULL) && !units_parse(text, UNIT_NONE, &value, NULL))
            continue;
        g_autofree char *scaled = g_strdup_printf(unit == UNIT_TIME ? "%.6gus" : "%.6gGBps",
                                                  value * factor * (unit == UNIT_TIME ? 1e6 : 1e-9));
        xmlSetProp(element, (const xmlChar *)*attribute, (const xmlChar *)scaled);
    }
}

static bool is_loopback(const platform_t *platform, const xmlNode *element)
{
    const platform_link_t *link =
        element_is(element, "link") ? g_hash_table_lookup(platform->links, element_text(element, "id")) : NULL;
    return link && link->inside_host && !link->between_hosts;
}

static bool scale_links(const rewriter_t *rewriter, xmlNode *element)
{
    static const char *const latencies[] = {"lat", "latency", "bb_lat", NULL};
    static const char *const bandwidths[] = {"bw", "bandwidth", "bb_bw", "limiter_link", NULL};
    static const char *const obstacles[] = {
        "speed_file", "availability_file", "bandwidth_file", "latency_file", "coordinates", "bw_in", "trace", "file"};
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++)
        if (*element_text(element, obstacles[i]))
            return refuse(rewriter->error, "%s:%d: a platform with '%s' cannot be calibrated: add that afterwards",
                          rewriter->platform->path, element_line(element), obstacles[i]);
    if (!is_loopback(rewriter->platform, element)) {
        scale(element, latencies, UNIT_TIME, rewriter->latency_scale);
        scale(element, bandwidths, UNIT_BANDWIDTH, rewriter->bandwidth_scale);
    }
    for (xmlNode *child = xmlFirstElementChild(element); child; child = xmlNextElementSibling(child))
        if (!scale_links(rewriter, child))
            return false;
    return true;
}

static bool has_property(xmlNode *owner, const char *id)
{
    for (xmlNode *child = xmlFirstElementChild(owner); child; child = xmlNextElementSibling(child))
        if (element_is(child, "prop") && g_str_equal(element_text(child, "id"), id))
            return true;
    return false;
}

/* SimGrid wants a zone's properties before all else in it. */
static void add_property(xmlNode *owner, const char *id, const char *value)
{
    xmlNode *property = xmlNewDocNode(owner->doc, NULL, (const xmlChar *)"prop", NULL);
    xmlSetProp(property, (const xmlChar *)"id", (const xmlChar *)id);
    xmlSetProp(property, (const xmlChar *)"value", (const xmlChar *)value);
    if (!owner->children)
        xmlAddChild(owner, xmlNewDocText(owner->doc, (const xmlChar *)"\n  "));
    xmlAddPrevSibling(owner->children, property);
    xmlAddPrevSibling(property, xmlNewDocText(owner->doc, (const xmlChar *)"\n    "));
}

static void add_hardware(xmlNode *owner, const hardware_t *hardware, const hardware_t *stated)
{
    for (int property = HARDWARE_COUNT; property-- > 0;) {
        const hardware_row_t *row = &hardware_rows[property];
        g_autofree char *id = g_strconcat(HARDWARE_PREFIX, row->name, NULL);
        if (!hardware->is_given[property] || (stated && stated->is_given[property]) || has_property(owner, id))
            continue;
        g_autofree char *value = units_spell(hardware->value[property], row->unit);
        add_property(owner, id, value);
    }
}

GString *platform_rewrite(const platform_t *platform, double latency_scale, double bandwidth_scale,
                          const hardware_t *hardware, GError **error)
{
    g_autoptr(GString) text = platform_read_text(platform->path, error);
    xmlDoc *document = text ? reader_parse_document(platform->path, text->str, text->len, error) : NULL;
    if (!document)
        return NULL;
    xmlNode *root = xmlDocGetRootElement(document);
    GString *result = NULL;
    if (scale_links(&(rewriter_t){platform, latency_scale, bandwidth_scale, error}, root)) {
        for (xmlNode *child = xmlFirstElementChild(root); child; child = xmlNextElementSibling(child))
            if (element_is(child, "zone") || element_is(child, "AS") || element_is(child, "cluster"))
                add_hardware(child, hardware, platform_host(platform, 0)->hardware);
        const char *remark = " Rewritten by `rmasim calibrate`, for use with the profile that it wrote too. ";
        xmlAddPrevSibling(root, xmlNewDocComment(document, (const xmlChar *)remark));
        xmlChar *xml;
        int length;
        xmlDocDumpMemoryEnc(document, &xml, &length, "UTF-8");
        result = g_string_new_len((const char *)xml, length);
        xmlFree(xml);
    }
    xmlFreeDoc(document);
    return result;
}
