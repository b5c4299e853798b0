/* The two ways to give a host or link a series: an attribute that names a file, or <trace> with <trace_connect>. */
#include "platform/reader.h"

/* Leaves *series_p alone if the attribute is absent. */
static bool read_file(reader_t *reader, const xmlNode *element, const char *attribute, const series_t **series_p)
{
    const char *name = element_text(element, attribute);
    if (!*name)
        return true;
    g_autofree char *folder = g_path_get_dirname(reader->platform->path);
    char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    reader_keep(reader, path);
    /* Many hosts may name one file. The line feed keeps paths apart from the ids of traces. */
    char *key = reader_keep(reader, g_strconcat("\n", path, NULL));
    series_t *series = g_hash_table_lookup(reader->traces, key);
    if (!series) {
        g_autoptr(GError) fault = NULL;
        series = series_read(path, &fault);
        if (!series)
            return reader_refuse(reader, element, "%s of <%s>: %s", attribute, element->name, fault->message);
        g_hash_table_insert(reader->traces, key, reader_keep(reader, series));
    }
    *series_p = series;
    return true;
}

bool traces_read_trace(reader_t *reader, xmlNode *element, G_GNUC_UNUSED zone_t *zone)
{
    const char *name = element_text(element, "id");
    if (g_hash_table_contains(reader->traces, name))
        return reader_refuse(reader, element, "the trace '%s' is already declared", name);
    char *rest;
    double period = g_ascii_strtod(element_text(element, "periodicity"), &rest);
    if (*rest)
        return reader_refuse(reader, element, "periodicity of <trace>: expected a number of seconds");
    const series_t *series = NULL;
    if (!read_file(reader, element, "file", &series))
        return false;
    if (series && period > 0)
        reader_warn(reader, element, "periodicity is ignored for a <trace> in a file: put PERIODICITY in the file");
    if (!series) {
        xmlChar *text = xmlNodeGetContent(element);
        series = reader_keep(reader, series_parse((const char *)text, MAX(period, 0), reader->platform->path,
                                                  element_line(element), reader->error));
        xmlFree(text);
    }
    g_hash_table_insert(reader->traces, (char *)name, (series_t *)series);
    return series != NULL;
}

bool traces_attach_to_host(reader_t *reader, const xmlNode *element, platform_host_t *host)
{
    return read_file(reader, element, "availability_file", &host->speed) &&
           read_file(reader, element, "speed_file", &host->speed);
}

static bool check_link(reader_t *reader, const xmlNode *element, const platform_link_t *link)
{
    const series_t *bandwidth = link->facts.bandwidth_series;
    return !bandwidth || bandwidth->lowest >= 1 ||
           reader_refuse(reader, element, "the link's bandwidth falls below 1 Bps: failures are not modelled");
}

bool traces_attach_to_link(reader_t *reader, const xmlNode *element, platform_link_t *link)
{
    return read_file(reader, element, "bandwidth_file", &link->facts.bandwidth_series) &&
           read_file(reader, element, "latency_file", &link->facts.latency_series) && check_link(reader, element, link);
}

bool traces_connect(reader_t *reader, const xmlNode *element)
{
    const char *kind = element_text(element, "kind");
    const char *name = element_text(element, "element");
    const series_t *series = g_hash_table_lookup(reader->traces, element_text(element, "trace"));
    if (g_str_has_suffix(kind, "_AVAIL"))
        return reader_refuse(reader, element, "kind %s of <trace_connect>: failures are not modelled", kind);
    if (!series)
        return reader_refuse(reader, element, "unknown trace '%s'", element_text(element, "trace"));

    if (!*kind || g_str_equal(kind, "SPEED")) {
        const point_t *point = g_hash_table_lookup(reader->points, name);
        if (!point || point->kind != POINT_HOST)
            return reader_refuse(reader, element, "unknown host '%s'", name);
        platform_host(reader->platform, point->host)->speed = series;
        return true;
    }

    platform_link_t *link = g_hash_table_lookup(reader->platform->links, name);
    if (!link)
        return reader_refuse(reader, element, "unknown link '%s'", name);
    /* The two ways of a link share their record, until one alone varies. */
    g_autofree char *up_name = g_strconcat(name, "_UP", NULL);
    g_autofree char *down_name = g_strconcat(name, "_DOWN", NULL);
    bool is_whole = link->is_split && g_hash_table_contains(reader->platform->links, up_name);
    const char *ways[] = {is_whole ? up_name : name, is_whole ? down_name : NULL, NULL};
    for (const char **way = ways; *way; way++) {
        link = reader_keep(reader, g_memdup2(g_hash_table_lookup(reader->platform->links, *way), sizeof *link));
        g_hash_table_insert(reader->platform->links, (char *)*way, link); /* keeps the old key */
        *(g_str_equal(kind, "BANDWIDTH") ? &link->facts.bandwidth_series : &link->facts.latency_series) = series;
    }
    return check_link(reader, element, link);
}
