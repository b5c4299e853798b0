#include "platform/import/survey.h"

#include "base/lines.h"

#include <sys/stat.h>

void survey_init(survey_t *survey, const blueprint_t *plan, GPtrArray *notes)
{
    *survey = (survey_t){
        .plan = plan,
        .bandwidth = plan->bandwidth > 0 ? plan->bandwidth : blueprint_defaults.bandwidth,
        .nodes = g_array_new(FALSE, FALSE, sizeof(survey_node_t)),
        .cables = g_array_new(FALSE, FALSE, sizeof(survey_cable_t)),
        .hosts = g_hash_table_new(g_str_hash, g_str_equal),
        .notes = notes,
        .assumptions = g_ptr_array_new_with_free_func(g_free),
        .strings = g_string_chunk_new(65536),
    };
}

void survey_clear(survey_t *survey)
{
    g_string_chunk_free(survey->strings);
    g_ptr_array_unref(survey->assumptions);
    g_hash_table_unref(survey->hosts);
    g_array_unref(survey->cables);
    g_array_unref(survey->nodes);
}

static bool check_name(const char *name, GError **error)
{
    if (strlen(name) > IMPORT_MAX_NAME_BYTES)
        return refuse(error, "the name '%.40s...' is longer than the limit of %d bytes", name, IMPORT_MAX_NAME_BYTES);
    if (!g_utf8_validate(name, -1, NULL))
        return refuse(error, "a name is not in UTF-8: save the file as UTF-8");
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isgraph(g_utf8_get_char(at)))
            return refuse(error, "the name '%s' holds a blank or invisible character, U+%04X", name,
                          g_utf8_get_char(at));
    return *name || refuse(error, "a name is empty");
}

static int add_node(survey_t *survey, const char *name, bool is_switch, GError **error)
{
    int count = is_switch ? survey->switch_count : (int)g_hash_table_size(survey->hosts);
    int limit = is_switch ? SUBNET_MAX_SWITCHES : SUBNET_MAX_TERMINALS;
    if (count == limit)
        (void)refuse(error, "more %s than the limit of %d", is_switch ? "switches" : "hosts", limit);
    if (count == limit || !check_name(name, error))
        return -1;
    survey_node_t node = {.name = g_string_chunk_insert(survey->strings, name), .is_switch = is_switch};
    if (!is_switch)
        g_hash_table_insert(survey->hosts, (char *)node.name, GINT_TO_POINTER(survey->nodes->len));
    survey->switch_count += is_switch;
    g_array_append_val(survey->nodes, node);
    return (int)survey->nodes->len - 1;
}

int survey_find_host(survey_t *survey, const char *name, GError **error)
{
    void *node;
    return g_hash_table_lookup_extended(survey->hosts, name, NULL, &node) ? GPOINTER_TO_INT(node)
                                                                          : add_node(survey, name, false, error);
}

int survey_add_switch(survey_t *survey, const char *name, GError **error)
{
    return add_node(survey, name, true, error);
}

bool survey_add_cable(survey_t *survey, survey_cable_t cable, GError **error)
{
    if (survey->cables->len == IMPORT_MAX_CABLES)
        return refuse(error, "more cables than the limit of %d", IMPORT_MAX_CABLES);
    g_array_append_val(survey->cables, cable);
    return true;
}

void survey_note(survey_t *survey, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Any host can set its own description, which must not steer the user's terminal. */
    for (char *at = text; *at; at++)
        *at = g_ascii_iscntrl(*at) ? '?' : *at;
    g_ptr_array_add(survey->notes, text);
}

void survey_assume(survey_t *survey, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(survey->assumptions, text);
    survey_note(survey, "assumed: %s (%s)", text, remedy);
}

unit_text_t survey_format_rate(double bandwidth)
{
    unit_text_t rate;
    g_snprintf(rate.text, sizeof rate.text, "%.4g Gbps", bandwidth * 8e-9);
    return rate;
}

static bool check_size(const survey_t *survey, const char *path, gint64 more_bytes, GError **error)
{
    if (survey->files_read > IMPORT_MAX_FILES)
        return refuse(error, "%s: more files than the limit of %d", path, IMPORT_MAX_FILES);
    if (survey->lines_read > IMPORT_MAX_LINES)
        return refuse(error, "%s: more lines than the limit of %d", path, IMPORT_MAX_LINES);
    return survey->bytes_read + more_bytes <= IMPORT_MAX_FILE_BYTES ||
           refuse(error, "%s: more text than the limit of %d MiB", path, IMPORT_MAX_FILE_BYTES >> 20);
}

GArray *survey_read_listing(survey_t *survey, const char *path, GError **error)
{
    struct stat status;
    survey->files_read++;
    if (!check_size(survey, path, stat(path, &status) == 0 ? status.st_size : 0, error))
        return NULL;
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return NULL;
    lines_keep_comments(lines);
    g_autoptr(GArray) listing = g_array_new(FALSE, FALSE, sizeof(line_t));
    line_t line = {.path = g_string_chunk_insert(survey->strings, path)};
    GError *fault = NULL;
    for (const char *text; (text = lines_next(lines, &fault));) {
        survey->lines_read += lines_number(lines) - line.number;
        survey->bytes_read += (gint64)strlen(text);
        if (!check_size(survey, path, 0, error))
            return NULL;
        line.number = lines_number(lines);
        line.text = g_string_chunk_insert(survey->strings, text);
        g_array_append_val(listing, line);
    }
    if (!fault)
        return g_steal_pointer(&listing);
    g_propagate_error(error, fault);
    return NULL;
}
