/* A sweep's results as JSON, and the summary of each point. docs/sweeps.md describes the layout. */
#include "sweep/results.h"

#include "config.h"
#include "report/saved.h"
#include "report/summary.h"
#include "sweep/outputs.h"

#include <math.h>

enum { RESULTS_FORMAT = 1 };

json_t *sweep_row_report(const sweep_results_t *results, const sweep_row_t *row)
{
    g_autofree char *path = sweep_run_path(results->sweep, results->sweep->real_folder, row->shown_run, "report.json");
    return row->succeeded ? saved_read(path, NULL) : NULL;
}

GString *sweep_results_summaries(const sweep_results_t *results)
{
    GString *text = g_string_new(NULL);
    for (const sweep_row_t *row = results->rows; row < results->rows + results->row_count; row++) {
        g_autoptr(json_t) report = sweep_row_report(results, row);
        g_autofree char *point = sweep_plan_describe(results->plan, row->shown_run);
        g_autofree char *summary = report ? summary_make(report, true) : g_strdup("It has no report.\n");
        summary_add_line(text, "== %s", point);
        g_string_append_printf(text, "%s\n", summary);
    }
    return text;
}

static json_t *if_present(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? page_text(path) : json_null();
}

static json_t *list_runs(const sweep_results_t *results, const sweep_row_t *row)
{
    const sweep_t *sweep = results->sweep;
    json_t *runs = json_array();
    for (int run = row->run; run < row->run + results->plan->repeats; run++) {
        g_auto(sweep_record_t) record = {0};
        if (!sweep_record_read(sweep, run, &record, NULL) || !record.json)
            continue;
        g_autofree char *report = sweep_run_path(sweep, sweep->real_folder, run, "report.json");
        g_autofree char *log = sweep_run_path(sweep, sweep->real_folder, run, "log");
        g_autofree char *page = sweep_page_path(sweep, run);
        bool has_failed = record.status != 0;
        json_array_append_new(runs,
                              json_pack("{si ss? so so so so}", "status", record.status, "message", record.message,
                                        "simulated_seconds", has_failed ? json_null() : json_real(record.seconds),
                                        "report", has_failed ? json_null() : if_present(report), "page",
                                        has_failed ? json_null() : if_present(page), "log", if_present(log)));
    }
    return runs;
}

/* json_real gives NULL for a NAN, which "o?" turns into null. */
static json_t *describe_point(const sweep_results_t *results, const sweep_row_t *row)
{
    const sweep_plan_t *plan = results->plan;
    json_t *values = json_object(), *waits = row->succeeded ? json_object() : NULL;
    for (int i = 0; i < sweep_plan_point_keys(plan); i++)
        json_object_set_new(values, plan->keys[i].name, json_string(sweep_key_value(&plan->keys[i], row->run)));
    for (wait_t wait = 0; waits && wait < WAIT_COUNT; wait++)
        json_object_set_new(waits, wait_name(wait), json_real(row->waits[wait]));
    return json_pack(
        "{so ss so? so? so? so? so? so? so? so? so? so? so}", "values", values, "status",
        sweep_row_status(results, row), "ranks", row->succeeded ? json_integer(row->ranks) : NULL, "simulated_seconds",
        json_real(row->seconds), "stddev_seconds", json_real(row->deviation), "min_seconds", json_real(row->least),
        "max_seconds", json_real(row->most), "uncertainty_seconds", json_real(row->succeeded ? row->uncertainty : NAN),
        "speedup", json_real(row->speedup), "efficiency", json_real(row->efficiency), "significant",
        row->is_judged ? json_boolean(!row->is_insignificant) : NULL, "waits", waits, "runs", list_runs(results, row));
}

json_t *sweep_results_notes(const sweep_results_t *results, guint most)
{
    json_t *notes = json_array();
    for (guint i = 0; i < MIN(results->notes->len, most); i++)
        json_array_append_new(notes, page_text(results->notes->pdata[i]));
    if (results->notes->len > most)
        json_array_append_new(notes, json_sprintf("%u more notes are left out.", results->notes->len - most));
    return notes;
}

json_t *sweep_results_json(const sweep_results_t *results)
{
    json_t *points = json_array();
    for (int i = 0; i < results->row_count; i++)
        json_array_append_new(points, describe_point(results, &results->rows[i]));
    return json_pack("{si ss so so so}", "format", RESULTS_FORMAT, "version", PACKAGE_VERSION, "plan",
                     sweep_plan_to_json(results->plan), "notes", sweep_results_notes(results, G_MAXUINT), "points",
                     points);
}
