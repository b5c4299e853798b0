/* hwloc's XML, as `lstopo --of xml` writes it. The objects nest as the hardware does, except that from version 2 on a
 * NUMA node no longer holds its cores, but hangs beside them. Only what has cores counts, so memory that has none of
 * its own, such as HBM or CXL, is no domain. */
#include "platform/import/survey.h"

#include "platform/reader.h"

#include <math.h>

typedef enum { SOCKET, NUMA_DOMAIN, CACHE, LEVELS } level_t;

/* What holds a core; NULL where there is none. */
typedef struct {
    const xmlNode *at[LEVELS];
} holders_t;

typedef struct {
    const char *core_type;
    int cores, threads, machines;
    /* The cores in each socket, in each domain of a socket, and in each cache of such a domain. */
    GHashTable *groups[LEVELS];
    GHashTable *caches;
    double cache_bytes; /* of all of them */
} census_t;

static bool is_of_type(const xmlNode *object, const char *type)
{
    return element_is(object, "object") && g_ascii_strcasecmp(element_text(object, "type"), type) == 0;
}

static bool is_data_cache(const xmlNode *object)
{
    const char *type = element_text(object, "type");
    bool has_level = g_ascii_toupper(type[0]) == 'L' && g_ascii_isdigit(type[1]);
    return g_ascii_strcasecmp(type + (has_level ? 2 : 0), "Cache") == 0 &&
           !g_str_equal(element_text(object, "cache_type"), "2");
}

static bool has_memory(xmlNode *object)
{
    for (xmlNode *child = xmlFirstElementChild(object); child; child = xmlNextElementSibling(child))
        if (is_of_type(child, "NUMANode") || is_of_type(child, "MemCache"))
            return true;
    return false;
}

static void count_core(census_t *census, const holders_t *holders)
{
    census->cores++;
    for (level_t level = 0; level < LEVELS; level++) {
        GBytes *key = g_bytes_new(holders->at, (level + 1) * sizeof *holders->at);
        int cores = GPOINTER_TO_INT(g_hash_table_lookup(census->groups[level], key));
        g_hash_table_insert(census->groups[level], key, GINT_TO_POINTER(cores + 1));
    }
    if (holders->at[CACHE] && g_hash_table_add(census->caches, (void *)holders->at[CACHE]))
        census->cache_bytes += (double)g_ascii_strtoull(element_text(holders->at[CACHE], "cache_size"), NULL, 10);
}

static void visit(census_t *census, xmlNode *object, holders_t holders)
{
    if (is_of_type(object, "Package") || is_of_type(object, "Socket"))
        holders.at[SOCKET] = object;
    if (is_of_type(object, "NUMANode") || has_memory(object))
        holders.at[NUMA_DOMAIN] = object;
    if (!holders.at[CACHE] && is_data_cache(object))
        holders.at[CACHE] = object;
    if (is_of_type(object, census->core_type))
        count_core(census, &holders);
    census->threads += is_of_type(object, "PU");
    census->machines += is_of_type(object, "Machine");
    for (xmlNode *child = xmlFirstElementChild(object); child; child = xmlNextElementSibling(child))
        visit(census, child, holders);
}

static bool is_even(GHashTable *groups, int cores)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *size; g_hash_table_iter_next(&iterator, NULL, &size);)
        if (GPOINTER_TO_INT(size) * (gint64)g_hash_table_size(groups) != cores)
            return false;
    return true;
}

static void give(hardware_t *hardware, hardware_property_t property, double value)
{
    hardware->value[property] = CLAMP(value, hardware_rows[property].least, hardware_rows[property].most);
    hardware->is_given[property] = true;
}

/* The model's levels nest evenly. A cache that spans two domains becomes two of half the size. */
static void summarize(survey_t *survey, const char *path, const census_t *census, inside_t *inside)
{
    static const hardware_property_t properties[] = {HARDWARE_SOCKETS, HARDWARE_NUMA_DOMAINS, HARDWARE_CACHES};
    *inside = (inside_t){.cores = MIN(census->cores, PLATFORM_MAX_CORES)};
    const double *value = inside->hardware.value;
    double groups = 1;
    bool fits = true;
    for (level_t level = 0; level < LEVELS; level++) {
        double found = g_hash_table_size(census->groups[level]);
        give(&inside->hardware, properties[level], floor(found / groups));
        groups *= value[properties[level]];
        fits &= groups == found && is_even(census->groups[level], census->cores);
    }
    if (census->cache_bytes > 0)
        give(&inside->hardware, HARDWARE_CACHE_SIZE, floor(census->cache_bytes / groups));
    double domains = value[HARDWARE_SOCKETS] * value[HARDWARE_NUMA_DOMAINS];
    survey_note(survey, "%s: %d core%s in %.0f socket%s, %.0f NUMA domain%s and %.0f last-level cache%s of %s", path,
                inside->cores, plural(inside->cores), value[HARDWARE_SOCKETS], plural((int)value[HARDWARE_SOCKETS]),
                domains, plural((int)domains), groups, plural((int)groups),
                census->cache_bytes > 0 ? units_format(value[HARDWARE_CACHE_SIZE], UNIT_SIZE).text : "unknown size");
    if (!fits)
        survey_assume(survey, "--sockets, --numa-domains, --caches",
                      "a host's cores are alike and evenly divided, though hwloc found groups of several sizes");
    if (census->threads > census->cores && !survey->plan->cores)
        survey_assume(survey, "--cores", "a host takes a rank for each of its %d cores, not of its %d hardware threads",
                      census->cores, census->threads);
}

static bool read_root(survey_t *survey, const char *path, xmlNode *root, inside_t *inside, GError **error)
{
    line_t line = {path, element_line(root), NULL};
    if (!element_is(root, "topology"))
        return line_refuse(&line, error, "expected hwloc's <topology>, not <%s>%s", root->name,
                           element_is(root, "platform") ? ": this is a platform already" : "");
    const char *version = element_text(root, "version");
    if (*version && g_ascii_strtod(version, NULL) >= 4)
        return line_refuse(&line, error,
                           "version %.16s of hwloc's format is not known: give lstopo the option "
                           "--export-xml-flags v2",
                           version);
    g_autoptr(GHashTable) caches = g_hash_table_new(NULL, NULL);
    census_t census = {.core_type = "Core", .caches = caches};
    for (level_t level = 0; level < LEVELS; level++)
        census.groups[level] = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    visit(&census, root, (holders_t){0});
    /* Some virtual machines show threads, but no cores. */
    if (census.cores == 0) {
        census.core_type = "PU";
        census.threads = census.machines = 0;
        visit(&census, root, (holders_t){0});
    }
    bool is_one_host = census.cores > 0 && census.machines <= 1;
    if (is_one_host)
        summarize(survey, path, &census, inside);
    for (level_t level = 0; level < LEVELS; level++)
        g_hash_table_unref(census.groups[level]);
    if (!is_one_host)
        return line_refuse(&line, error, "the topology has %s", census.cores ? "several machines" : "no core");

    const xmlNode *machine = xmlFirstElementChild(root);
    const char *all = element_text(machine, "complete_cpuset");
    if (*all && g_ascii_strcasecmp(all, element_text(machine, "cpuset")) != 0)
        survey_note(survey,
                    "%s lacks cores that were offline or outside the job; `lstopo --whole-system` shows the latter",
                    path);
    return true;
}

bool hwloc_read(survey_t *survey, const GArray *listing, inside_t *inside, GError **error)
{
    /* Each line keeps its number, except that nothing may come before the first. */
    const line_t *lines = (const line_t *)listing->data;
    g_autoptr(GString) text = g_string_new(lines[0].text);
    for (int i = 1, number = 1; i < (int)listing->len; i++) {
        for (; number < lines[i].number; number++)
            g_string_append_c(text, '\n');
        g_string_append(text, lines[i].text);
    }
    xmlDoc *document = reader_parse_document(lines[0].path, text->str, text->len, error);
    bool is_read = document && read_root(survey, lines[0].path, xmlDocGetRootElement(document), inside, error);
    xmlFreeDoc(document);
    return is_read;
}
