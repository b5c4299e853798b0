/* A comparison for the terminal, and as a page. */
#include "report/comparison.h"

#include "base/units.h"
#include "base/words.h"
#include "report/summary.h"

#include <math.h>

static const char script[] = {
#include "src/report/compare.js.inc"
};

enum { SHOWN_SETUP = 12, SHOWN_CHANGES = 8, SITES_ON_PAGE = 2000 };

static void add_run(GString *text, const char *title, const json_t *run)
{
    g_auto(GStrv) words = field_texts(run, "command");
    g_autofree char *command = words_quote(words);
    summary_add_line(text, "  %s  %s: %s", title, field_text(run, "file"), command);
}

static void add_setup(GString *text, const json_t *setup)
{
    size_t count = json_array_size(setup);
    g_string_append(text, count ? "\n" : "");
    for (size_t i = 0; i < MIN(count, SHOWN_SETUP); i++) {
        const json_t *item = json_array_get(setup, i);
        summary_add_line(text, "  %-10s %s: %s -> %s", i ? "" : "Setup", field_text(item, "name"),
                         field(item, "a") ? field_text(item, "a") : "none",
                         field(item, "b") ? field_text(item, "b") : "none");
    }
    if (count > SHOWN_SETUP)
        summary_add_line(text, "  %-10s and %zu more, which --html lists", "", count - SHOWN_SETUP);
}

/* For g_free. */
static char *name_site(const json_t *change)
{
    const char *a = field_text(change, "a_source"), *b = field_text(change, "b_source");
    const char *call = field_text(change, "name"), *part = field_text(change, "part");
    bool is_outside = g_str_equal(part, "computation");
    GString *name = g_string_new(!is_outside ? call : *call ? "computation before " : "time outside MPI");
    g_string_append(name, is_outside ? call : "");
    if (*a || *b)
        g_string_append_printf(name, " at %s", *a ? a : b);
    if (*a && *b && !g_str_equal(a, b))
        g_string_append_printf(name, ", now %s", b);
    if (!field(change, "a_count") || !field(change, "b_count"))
        g_string_append_printf(name, ", only in %s", field(change, "a_count") ? "A" : "B");
    else if (!is_outside && field_number(change, "a_count") != field_number(change, "b_count"))
        g_string_append_printf(name, ", %.0f -> %.0f calls", field_number(change, "a_count"),
                               field_number(change, "b_count"));
    if (!is_outside)
        g_string_append_printf(name, " (%s)", part);
    return g_string_free(name, FALSE);
}

static unit_text_t time_text(const json_t *change, const char *path)
{
    double seconds = field_number(change, path);
    return seconds == 0 ? (unit_text_t){"0"} : units_format(seconds, UNIT_TIME);
}

/* Returns whether any is marked as not significant. */
static bool add_changes(GString *text, const char *title, const json_t *changes)
{
    bool has_marks = false;
    for (size_t i = 0; i < MIN(json_array_size(changes), SHOWN_CHANGES); i++) {
        const json_t *change = json_array_get(changes, i);
        double seconds = field_number(change, "change_seconds");
        if (seconds == 0)
            break;
        if (i == 0)
            g_string_append_printf(text, "\n  %10s %10s %12s  %s\n", "A", "B", "change", title);
        bool is_noise = json_is_false(field(change, "significant"));
        g_autofree char *name = field(change, "part") ? name_site(change) : g_strdup(field_text(change, "name"));
        g_autofree char *amount = g_strdup_printf("%s%s%s", is_noise ? "~" : "", seconds > 0 ? "+" : "",
                                                  time_text(change, "change_seconds").text);
        summary_add_line(text, "  %10s %10s %12s  %s", time_text(change, "a_seconds").text,
                         time_text(change, "b_seconds").text, amount, name);
        has_marks |= is_noise;
    }
    return has_marks;
}

static void add_volume(GString *text, const char *title, const json_t *comparison, const char *count, const char *bytes)
{
    const json_t *a = field(comparison, "a"), *b = field(comparison, "b");
    if (field_number(a, count) != field_number(b, count) || field_number(a, bytes) != field_number(b, bytes))
        summary_add_line(text, "  %-10s %.0f %s with %s -> %.0f with %s", title, field_number(a, count), count,
                         units_format(field_number(a, bytes), UNIT_SIZE).text, field_number(b, count),
                         units_format(field_number(b, bytes), UNIT_SIZE).text);
}

char *comparison_text(const json_t *comparison)
{
    GString *text = g_string_new(NULL);
    summary_add_line(text, "%s", field_text(comparison, "verdict"));
    if (field(comparison, "significance"))
        summary_add_line(text, "%s", field_text(comparison, "significance"));
    add_run(text, "A", field(comparison, "a"));
    add_run(text, "B", field(comparison, "b"));
    add_setup(text, field(comparison, "setup"));
    add_volume(text, "One-sided", comparison, "operations", "operation_bytes");
    add_volume(text, "Network", comparison, "messages", "message_bytes");
    g_auto(GStrv) notes = field_texts(comparison, "notes");
    for (char **note = notes; *note; note++)
        summary_add_line(text, "  Note       %s", *note);
    bool has_marks = add_changes(text, "Part of the time, per rank", field(comparison, "parts"));
    has_marks |= add_changes(text, "Part of the critical path", field(comparison, "critical_parts"));
    has_marks |= add_changes(text, "Call site, per rank", field(comparison, "sites"));
    if (has_marks)
        g_string_append(text, "\n  A ~ marks a change that is not significant.\n");
    return g_string_free(text, FALSE);
}

bool comparison_write_page(const char *path, const json_t *comparison, GError **error)
{
    g_autoptr(json_t) data = json_copy((json_t *)comparison);
    json_t *sites = json_array(), *all = field(comparison, "sites");
    for (size_t i = 0; i < MIN(json_array_size(all), SITES_ON_PAGE); i++)
        json_array_append(sites, json_array_get(all, i));
    json_object_set_new(data, "sites", sites);
    json_object_set_new(data, "site_count", json_integer((json_int_t)json_array_size(all)));
    g_autofree char *title =
        g_strdup_printf("%s against %s - rmasim", field_text(comparison, "b.file"), field_text(comparison, "a.file"));
    return page_write(path, title, script, data, error);
}
