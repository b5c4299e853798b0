/* The data of a sweep's page, which sweep.js draws. */
#include "sweep/results.h"

#include "base/units.h"
#include "base/words.h"

static const char script[] = {
#include "src/sweep/sweep.js.inc"
};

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

/* json_real gives NULL for a NAN, which "o?" turns into null. */
static json_t *row_to_json(const sweep_results_t *results, const sweep_row_t *row)
{
    const sweep_plan_t *plan = results->plan;
    json_t *positions = json_array(), *waits = json_object();
    for (int i = 0; i < sweep_plan_point_keys(plan); i++)
        json_array_append_new(positions, json_integer(sweep_key_position(&plan->keys[i], row->run)));
    for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
        if (row->waits[wait] > 0)
            json_object_set_new(waits, wait_name(wait), json_real(row->waits[wait] / (row->seconds * row->ranks)));
    g_auto(GStrv) words = sweep_plan_command(plan, row->run, NULL);
    g_autofree char *command = words_quote(words);
    return json_pack("{so sb so? so? so? so? so? so? so? so si ss so}", "positions", positions, "insignificant",
                     row->is_insignificant, "uncertainty", json_real(row->uncertainty), "seconds",
                     json_real(row->seconds), "deviation", json_real(row->deviation), "least", json_real(row->least),
                     "most", json_real(row->most), "speedup", json_real(row->speedup), "efficiency",
                     json_real(row->efficiency), "waits", waits, "runs", row->succeeded, "status",
                     sweep_row_status(results, row), "command", page_text(command));
}

bool sweep_results_write_page(const sweep_results_t *results, const char *path, GError **error)
{
    const sweep_plan_t *plan = results->plan;
    json_t *numbers = json_array(), *rows = json_array(), *notes = json_array();
    for (int i = 0; i < sweep_plan_point_keys(plan); i++) {
        json_t *of_key = quantities(&plan->keys[i]);
        json_array_append_new(numbers, of_key ? of_key : json_null());
    }
    for (int i = 0; i < results->row_count; i++)
        json_array_append_new(rows, row_to_json(results, &results->rows[i]));
    for (guint i = 0; i < results->notes->len; i++)
        json_array_append_new(notes, page_text(results->notes->pdata[i]));
    g_autofree char *command = sweep_plan_title(plan), *title = g_strconcat("Sweep of ", command, NULL);
    g_autofree char *explanation = sweep_results_explain(results);
    g_autoptr(json_t) data = json_pack("{ss so so si sb ss? so so}", "command", command, "plan",
                                       sweep_plan_to_json(plan), "numbers", numbers, "repeats", plan->repeats, "scales",
                                       results->scales, "explanation", explanation, "notes", notes, "rows", rows);
    return page_write(path, title, script, data, error);
}
