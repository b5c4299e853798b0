/* The elements and attributes of SimGrid's platform format 4.1. */
#include "platform/reader.h"

#include "base/units.h"

#include <string.h>

typedef enum { TEXT, NAME, CHOICE, COUNT, TIME, BANDWIDTH, SPEEDS, COORDINATES, FAILURES } value_kind_t;

enum {
    REQUIRED = 1,
    MAY_BE_EMPTY = 2,
    OURS = 4, /* SimGrid is not told */
};

typedef struct {
    const char *name;
    value_kind_t kind;
    int flags;
    const char *choices;
} attribute_t;

typedef struct {
    const char *name;
    const char *parents;
    const attribute_t *attributes;
} element_t;

#define ATTRIBUTES(...) ((const attribute_t[]){__VA_ARGS__, {0}})
#define NEEDS(attribute, value_kind) \
    { \
        .name = (attribute), .kind = (value_kind), .flags = REQUIRED \
    }
#define MAY(attribute, value_kind) \
    { \
        .name = (attribute), .kind = (value_kind) \
    }
#define KEPT(attribute, value_kind) \
    { \
        .name = (attribute), .kind = (value_kind), .flags = OURS \
    }
#define ONE_OF(attribute, words) \
    { \
        .name = (attribute), .kind = CHOICE, .choices = (words) \
    }

#define HOST_RANGE \
    NEEDS("id", NAME), {"prefix", NAME, MAY_BE_EMPTY, NULL}, {"suffix", NAME, MAY_BE_EMPTY, NULL}, \
        NEEDS("radical", TEXT), NEEDS("speed", SPEEDS), NEEDS("bw", BANDWIDTH), NEEDS("lat", TIME)
#define ONE_HOST \
    NEEDS("id", NAME), NEEDS("speed", SPEEDS), MAY("coordinates", COORDINATES), KEPT("speed_file", TEXT), \
        KEPT("availability_file", TEXT), KEPT("state_file", FAILURES)
#define ENDS NEEDS("src", NAME), NEEDS("dst", NAME)
#define GATEWAYS NEEDS("gw_src", NAME), NEEDS("gw_dst", NAME)
#define SYMMETRY ONE_OF("symmetrical", "YES NO")

static const element_t elements[] = {
    {"platform", "", ATTRIBUTES(NEEDS("version", TEXT))},
    {"zone", "platform zone",
     ATTRIBUTES(NEEDS("id", NAME),
                {"routing", CHOICE, REQUIRED, "Full Floyd Dijkstra DijkstraCache Cluster Vivaldi None WIFI"})},
    {"cluster", "platform zone",
     ATTRIBUTES(HOST_RANGE, KEPT("core", COUNT), ONE_OF("sharing_policy", "SHARED SPLITDUPLEX FATPIPE"),
                ONE_OF("topology", "FLAT TORUS FAT_TREE DRAGONFLY"), MAY("topo_parameters", TEXT),
                MAY("bb_bw", BANDWIDTH), MAY("bb_lat", TIME), ONE_OF("bb_sharing_policy", "SHARED FATPIPE"),
                MAY("router_id", NAME), MAY("limiter_link", BANDWIDTH), KEPT("loopback_bw", BANDWIDTH),
                KEPT("loopback_lat", TIME))},
    {"cabinet", "zone", ATTRIBUTES(HOST_RANGE)},
    {"host", "zone", ATTRIBUTES(ONE_HOST, KEPT("core", COUNT), KEPT("pstate", TEXT))},
    {"peer", "zone", ATTRIBUTES(ONE_HOST, NEEDS("bw_in", BANDWIDTH), NEEDS("bw_out", BANDWIDTH), KEPT("lat", TIME))},
    {"router", "zone", ATTRIBUTES(NEEDS("id", NAME), MAY("coordinates", COORDINATES))},
    {"link", "zone",
     ATTRIBUTES(NEEDS("id", NAME), ONE_OF("sharing_policy", "SHARED SPLITDUPLEX FATPIPE WIFI"),
                NEEDS("bandwidth", BANDWIDTH), MAY("latency", TIME), KEPT("bandwidth_file", TEXT),
                KEPT("latency_file", TEXT), KEPT("state_file", FAILURES))},
    {"backbone", "zone", ATTRIBUTES(NEEDS("id", NAME), NEEDS("bandwidth", BANDWIDTH), NEEDS("latency", TIME))},
    {"host_link", "zone", ATTRIBUTES(NEEDS("id", NAME), NEEDS("up", NAME), NEEDS("down", NAME))},
    {"route", "zone", ATTRIBUTES(ENDS, SYMMETRY)},
    {"zoneRoute", "zone", ATTRIBUTES(ENDS, GATEWAYS, SYMMETRY)},
    {"bypassRoute", "zone", ATTRIBUTES(ENDS)},
    {"bypassZoneRoute", "zone", ATTRIBUTES(ENDS, GATEWAYS)},
    {"link_ctn", "route zoneRoute bypassRoute bypassZoneRoute",
     ATTRIBUTES(NEEDS("id", NAME), ONE_OF("direction", "UP DOWN NONE"))},
    {"trace", "platform zone", ATTRIBUTES(NEEDS("id", NAME), MAY("file", TEXT), MAY("periodicity", TEXT))},
    {"trace_connect", "platform zone",
     ATTRIBUTES(NEEDS("trace", NAME), NEEDS("element", NAME),
                ONE_OF("kind", "SPEED BANDWIDTH LATENCY HOST_AVAIL LINK_AVAIL"))},
};

static const char *const old_names[][2] = {
    {"AS", "zone"}, {"ASroute", "zoneRoute"}, {"bypassASroute", "bypassZoneRoute"}, {"process", "actor"}};

static bool list_has(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static const element_t *find_element(const xmlNode *element)
{
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        if (element_is(element, elements[i].name))
            return &elements[i];
    return NULL;
}

static const char *const base_units[] = {[UNIT_TIME] = "s", [UNIT_BANDWIDTH] = "Bps", [UNIT_SPEED] = "f"};

static char *spell_quantity(const char *text, unit_kind_t kind, GError **error)
{
    double value;
    if (!units_parse(text, kind, &value, error))
        return NULL;
    if (kind == UNIT_TIME ? value > 86400 : value < 1 || value > 1e24) {
        (void)refuse(error, "'%s' is %s", text,
                     value == 0 ? "zero" : (kind == UNIT_TIME ? "more than the limit of a day" : "outside 1 to 1e24"));
        return NULL;
    }
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_dtostr(number, sizeof number, value < 1e-18 ? 0 : value), base_units[kind], NULL);
}

static char *spell_speed(const xmlNode *element, const char *text, GError **error)
{
    g_auto(GStrv) speeds = g_strsplit(text, ",", -1);
    double state = 0;
    if (*element_text(element, "pstate") && !units_parse(element_text(element, "pstate"), UNIT_NONE, &state, error))
        return NULL;
    guint count = g_strv_length(speeds);
    if (state >= count || state != (guint)state) {
        (void)refuse(error, "pstate %s is not one of its %u speeds, counted from 0", element_text(element, "pstate"),
                     count);
        return NULL;
    }
    for (guint i = 0; i < count; i++)
        if (!units_parse(speeds[i], UNIT_SPEED, &(double){0}, error))
            return NULL;
    return spell_quantity(speeds[(guint)state], UNIT_SPEED, error);
}

static char *spell_choice(const char *text, const char *choices, GError **error)
{
    g_auto(GStrv) words = g_strsplit(choices, " ", -1);
    const char *wanted = g_ascii_strcasecmp(text, "FULLDUPLEX") == 0 ? "SPLITDUPLEX" : text;
    for (char **word = words; *word; word++) {
        if (g_ascii_strcasecmp(wanted, *word) != 0)
            continue;
        if (!g_str_equal(*word, "WIFI"))
            return g_strdup(*word);
        (void)refuse(error, "Wi-Fi is not modelled");
        return NULL;
    }
    (void)refuse(error, "'%s' is not one of %s", text, choices);
    return NULL;
}

static char *spell_coordinates(const char *text, GError **error)
{
    g_autoptr(GString) result = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int count = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!units_parse(*word + (**word == '-'), UNIT_NONE, &(double){0}, error))
            return NULL;
        g_string_append_printf(result, count++ ? " %s" : "%s", *word);
    }
    if (count == 3)
        return g_strdup(result->str);
    (void)refuse(error, "'%s' is not three numbers", text);
    return NULL;
}

static bool check_text(const attribute_t *attribute, const char *text, GError **error)
{
    int limit = attribute->kind == NAME ? PLATFORM_MAX_NAME_BYTES : PLATFORM_MAX_VALUE_BYTES;
    if (strlen(text) > (size_t)limit)
        return refuse(error, "longer than the limit of %d bytes", limit);
    if (strpbrk(text, "\r\n\t"))
        return refuse(error, "it holds a control character");
    if (attribute->kind == FAILURES)
        return refuse(error, "failures are not modelled");
    if (attribute->kind == COUNT && !g_ascii_string_to_signed(text, 10, 1, PLATFORM_MAX_CORES, NULL, NULL))
        return refuse(error, "'%s' is not a whole number from 1 to %d", text, PLATFORM_MAX_CORES);
    return true;
}

static char *spell(const xmlNode *element, const attribute_t *attribute, const char *text, GError **error)
{
    if (!check_text(attribute, text, error))
        return NULL;
    switch (attribute->kind) {
    case CHOICE:
        return spell_choice(text, attribute->choices, error);
    case TIME:
        return spell_quantity(text, UNIT_TIME, error);
    case BANDWIDTH:
        return spell_quantity(text, UNIT_BANDWIDTH, error);
    case SPEEDS:
        return spell_speed(element, text, error);
    case COORDINATES:
        return spell_coordinates(text, error);
    default:
        return g_strdup(text);
    }
}

/* Older platforms give plain numbers, which SimGrid takes in its base units. Takes `text`, and returns it or another.
 */
static char *add_default_unit(reader_t *reader, const xmlNode *element, const attribute_t *attribute, char *text)
{
    static const unit_kind_t units[] = {[TIME] = UNIT_TIME, [BANDWIDTH] = UNIT_BANDWIDTH, [SPEEDS] = UNIT_SPEED};
    double number;
    if (attribute->kind < TIME || attribute->kind > SPEEDS || !units_parse(text, UNIT_NONE, &number, NULL) ||
        number == 0)
        return text;
    char *with_unit = g_strconcat(text, base_units[units[attribute->kind]], NULL);
    reader_warn(reader, element, "%s has no unit, and is read as %.64s, as SimGrid does", attribute->name, with_unit);
    g_free(text);
    return with_unit;
}

static bool check_attributes(reader_t *reader, xmlNode *element, const attribute_t *attributes)
{
    for (const xmlAttr *given = element->properties; given; given = given->next) {
        const attribute_t *known = attributes;
        while (known->name && !g_str_equal(known->name, given->name))
            known++;
        if (!known->name)
            return reader_refuse(reader, element, "<%s> has no attribute '%s'", element->name, given->name);
    }
    for (const attribute_t *attribute = attributes; attribute->name; attribute++) {
        g_autofree char *text = g_strstrip(g_strdup(element_text(element, attribute->name)));
        if (!*text && (attribute->flags & REQUIRED))
            return reader_refuse(reader, element, "<%s> needs the attribute '%s'", element->name, attribute->name);
        text = add_default_unit(reader, element, attribute, text);
        g_autoptr(GError) fault = NULL;
        g_autofree char *spelled = *text ? spell(element, attribute, text, &fault) : g_strdup("");
        if (fault)
            return reader_refuse(reader, element, "%s of <%s>: %s", attribute->name, element->name, fault->message);
        if (xmlHasProp(element, BAD_CAST attribute->name))
            xmlSetProp(element, BAD_CAST attribute->name, BAD_CAST spelled);
    }
    return true;
}

/* Warns, and is true, if the element describes something that plays no part. */
static bool has_no_effect(reader_t *reader, const xmlNode *element)
{
    if (element_is(element, "config"))
        reader_warn(reader, element, "<config> is ignored: SimGrid's options do not apply, use --set");
    else if (element_is(element, "actor"))
        reader_warn(reader, element, "<actor> is ignored: ranks are placed by --hostfile and --ppn");
    else if (element_is(element, "disk"))
        reader_warn(reader, element, "<disk> is ignored: disks are not modelled");
    else if (element_is(element, "random"))
        reader_warn(reader, element, "<random> is ignored");
    else if (element_is(element, "prop"))
        reader_warn(reader, element,
                    "<prop> is ignored, here '%.64s': energy and other properties of SimGrid are not modelled",
                    element_text(element, "id"));
    else
        return false;
    return true;
}

static bool check_child(reader_t *reader, xmlNode *element, xmlNode *child)
{
    if (child->type == XML_TEXT_NODE && !xmlIsBlankNode(child) && !element_is(element, "trace")) {
        g_autofree char *text = g_strstrip(g_strdup((const char *)child->content));
        text[strcspn(text, "\n")] = '\0';
        return reader_refuse(reader, element, "stray text inside <%s>: '%.40s'", element->name, text);
    }
    if (child->type != XML_ELEMENT_NODE)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(old_names); i++)
        if (element_is(child, old_names[i][0]))
            xmlNodeSetName(child, BAD_CAST old_names[i][1]);
    if (properties_is_ours(child)) {
        if (!properties_read(reader, child))
            return false;
    } else if (!has_no_effect(reader, child)) {
        if (!schema_check(reader, child))
            return false;
        if (!element_is(child, "zone") || xmlFirstElementChild(child))
            return true;
        reader_warn(reader, child, "the zone '%s' is ignored, as it is empty", element_text(child, "id"));
    }
    xmlUnlinkNode(child);
    xmlFreeNode(child);
    return true;
}

bool schema_check(reader_t *reader, xmlNode *element)
{
    const element_t *known = find_element(element);
    if (list_has("include storage storage_type mount", (const char *)element->name))
        return reader_refuse(reader, element, "<%s> is no longer part of SimGrid's format", element->name);
    if (!known)
        return reader_refuse(reader, element, "unknown element <%s>", element->name);
    const xmlNode *parent = element->parent;
    if (parent->type == XML_ELEMENT_NODE && !list_has(known->parents, (const char *)parent->name))
        return reader_refuse(reader, element, "<%s> cannot stand inside <%s>", element->name, parent->name);
    if (!check_attributes(reader, element, known->attributes))
        return false;
    if (element_is(element, "platform")) {
        if (!list_has("4 4.0 4.1", element_text(element, "version")))
            return reader_refuse(reader, element, "the format's version must be 4 or 4.1: simgrid_update_xml converts");
        xmlSetProp(element, BAD_CAST "version", BAD_CAST "4.1");
    }
    for (xmlNode *child = element->children, *next; child; child = next) {
        next = child->next;
        if (!check_child(reader, element, child))
            return false;
    }
    return true;
}

double schema_number(const xmlNode *element, const char *attribute, double fallback)
{
    const char *text = element_text(element, attribute);
    return *text ? g_ascii_strtod(text, NULL) : fallback;
}

static void end_line(reader_t *reader, const xmlNode *element)
{
    int line = element_line(element);
    g_string_append(reader->platform->xml, ">\n");
    g_array_append_val(reader->platform->source_lines, line);
}

void schema_write_start(reader_t *reader, const xmlNode *element)
{
    GString *xml = reader->platform->xml;
    g_string_append_printf(xml, "<%s", element->name);
    for (const attribute_t *attribute = find_element(element)->attributes; attribute->name; attribute++) {
        const char *text = element_text(element, attribute->name);
        if (attribute->flags & OURS || !(*text || attribute->flags & MAY_BE_EMPTY))
            continue;
        xmlChar *escaped = xmlEncodeSpecialChars(NULL, BAD_CAST text);
        g_string_append_printf(xml, " %s=\"%s\"", attribute->name, escaped);
        xmlFree(escaped);
    }
    end_line(reader, element);
}

void schema_write_end(reader_t *reader, const xmlNode *element)
{
    GString *xml = reader->platform->xml;
    /* SimGrid allows not even a blank inside an empty element. */
    const char *last_tag = memrchr(xml->str, '<', xml->len);
    size_t length = strlen((const char *)element->name);
    if (strncmp(last_tag + 1, (const char *)element->name, length) == 0 && last_tag[length + 1] == ' ' &&
        !g_str_has_suffix(last_tag, "/>\n")) {
        g_string_insert_c(xml, (gssize)xml->len - 2, '/');
        return;
    }
    g_string_append_printf(xml, "</%s", element->name);
    end_line(reader, element);
}
