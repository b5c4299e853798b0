/* The data of a sweep's page, which sweep.js draws. */
#include "sweep/results.h"

#include "base/output.h"
#include "base/units.h"
#include "base/words.h"
#include "report/run_page.h"
#include "report/summary.h"
#include "sweep/outputs.h"

#include <math.h>

static const char script[] = {
#include "src/sweep/sweep.js.inc"
};

enum { MOST_NOTES = 100 };

/* The values in their base unit, if all are quantities of one kind: "1KiB" lies between "512" and "1MiB". Or NULL. */
static json_t *quantities(const sweep_key_t *key)
{
    for (int kind = UNIT_NONE; kind >= UNIT_TIME; kind--) {
        g_autoptr(json_t) numbers = json_array();
        double number;
        for (char **value = key->values; *value && units_parse(*value, kind, &number, NULL); value++)
            json_array_append_new(numbers, json_real(number));
        if (json_array_size(numbers) == (size_t)key->count)
            return g_steal_pointer(&numbers);
    }
    return NULL;
}

/* Six digits keep the largest sweep within a page. It is NULL for a NAN, which "o*" leaves out. */
static json_t *short_number(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", number), NULL));
}

static json_t *row_to_json(const sweep_results_t *results, const sweep_row_t *row)
{
    bool has_spread = results->plan->repeats > 1, is_whole = row->succeeded == results->plan->repeats;
    wait_t wait = sweep_row_largest_wait(row);
    double share = row->waits[wait] / (row->seconds * row->ranks);
    return json_pack(
        "{so* so* so* so* so* so* so* so* so* so* ss*}", "insignificant", row->is_insignificant ? json_true() : NULL,
        "uncertainty", row->uncertainty > 0 ? short_number(row->uncertainty) : NULL, "seconds",
        short_number(row->seconds), "deviation", short_number(row->deviation), "least",
        has_spread ? short_number(row->least) : NULL, "most", has_spread ? short_number(row->most) : NULL, "speedup",
        short_number(row->speedup), "efficiency", short_number(row->efficiency), "wait",
        share >= 0.005 ? json_pack("[s f]", wait_name(wait), round(1000 * share) / 1000) : NULL, "runs",
        is_whole ? NULL : json_integer(row->succeeded), "status", is_whole ? NULL : sweep_row_status(results, row));
}

/* The address of a file from a page in that folder, for g_free. It is relative, so that both can be moved together. */
static char *link_to(const char *path, const char *folder)
{
    g_autofree char *real_path = realpath(path, NULL), *real_folder = folder ? realpath(folder, NULL) : NULL;
    if (!real_path || !real_folder)
        return real_path ? g_filename_to_uri(real_path, NULL, NULL) : NULL;
    g_autofree char *from = g_build_filename(real_folder, "/", NULL);
    size_t common = 0;
    for (size_t i = 0; from[i] && from[i] == real_path[i]; i++)
        common = from[i] == '/' ? i + 1 : common;
    GString *link = g_string_new("./");
    for (const char *at = from + common; (at = strchr(at, '/')); at++)
        g_string_append(link, "../");
    return g_string_free(g_string_append_uri_escaped(link, real_path + common, "/", FALSE), FALSE);
}

/* A folder that cannot be written only costs the link. */
static json_t *detail_to_json(const sweep_results_t *results, const sweep_row_t *row, const char *folder)
{
    g_auto(GStrv) words = sweep_plan_command(results->plan, row->shown_run, NULL);
    g_autoptr(json_t) report = sweep_row_report(results, row);
    g_autofree char *command = words_quote(words), *page = sweep_page_path(results->sweep, row->shown_run);
    if (report && !sweep_find_option(results->plan->options, "--html") && !g_file_test(page, G_FILE_TEST_EXISTS))
        run_page_write(page, report, NULL);
    g_autofree char *summary = report ? summary_make(report, true) : NULL,
                    *link = report ? link_to(page, folder) : NULL;
    return json_pack("{so ss? ss?}", "command", page_text(command), "summary", summary, "page", link);
}

bool sweep_results_write_page(const sweep_results_t *results, const char *path, GError **error)
{
    const sweep_plan_t *plan = results->plan;
    json_t *numbers = json_array(), *rows = json_array(), *details = json_array();
    for (int i = 0; i < sweep_plan_point_keys(plan); i++) {
        json_t *of_key = quantities(&plan->keys[i]);
        json_array_append_new(numbers, of_key ? of_key : json_null());
    }
    g_autofree char *folder = output_is_stream(path) ? NULL : g_path_get_dirname(path);
    for (int i = 0; i < results->row_count; i++) {
        json_array_append_new(rows, row_to_json(results, &results->rows[i]));
        if (results->row_count <= SWEEP_MOST_PAGES)
            json_array_append_new(details, detail_to_json(results, &results->rows[i], folder));
    }
    g_autofree char *command = sweep_plan_title(plan), *title = g_strconcat("Sweep of ", command, NULL);
    g_autofree char *explanation = sweep_results_explain(results);
    g_autoptr(json_t) data =
        json_pack("{ss so so si sb ss? so so so}", "command", command, "plan", sweep_plan_to_json(plan), "numbers",
                  numbers, "repeats", plan->repeats, "scales", results->scales, "explanation", explanation, "notes",
                  sweep_results_notes(results, MOST_NOTES), "rows", rows, "details", details);
    if (!page_fits(data))
        json_array_clear(details);
    return page_write(path, title, script, data, error);
}
