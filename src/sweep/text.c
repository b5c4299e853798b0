/* A sweep's results as a table for the terminal, and as CSV. */
#include "sweep/results.h"

#include "base/units.h"

#include <math.h>

typedef struct {
    GPtrArray *cells; /* row by row, the titles first */
    GArray *widths;   /* of int; negative for a column that is flush left */
} table_t;

static void add_title(table_t *table, const char *title, bool flush_left)
{
    int width = (int)g_utf8_strlen(title, -1) * (flush_left ? -1 : 1);
    g_array_append_val(table->widths, width);
    g_ptr_array_add(table->cells, g_strdup(title));
}

static void add_cell(table_t *table, char *text)
{
    int *width = &g_array_index(table->widths, int, table->cells->len % table->widths->len);
    *width = MAX(abs(*width), (int)g_utf8_strlen(text, -1)) * (*width < 0 ? -1 : 1);
    g_ptr_array_add(table->cells, text);
}

static char *format_time(double seconds)
{
    return g_strdup(isnan(seconds) ? "" : units_format(seconds, UNIT_TIME).text);
}

static char *format_percent(double share, int decimals)
{
    return isfinite(share) ? g_strdup_printf("%.*f %%", decimals, 100 * share) : g_strdup("");
}

static char *format_largest_wait(const sweep_results_t *results, const sweep_row_t *row)
{
    if (row->succeeded < results->plan->repeats)
        return row->succeeded ? g_strdup_printf("(only %d of %d runs)", row->succeeded, results->plan->repeats)
                              : g_strdup_printf("(%s)", sweep_row_status(results, row));
    wait_t largest = sweep_row_largest_wait(row);
    double share = row->waits[largest] / (row->seconds * row->ranks);
    return share >= 0.005 ? g_strdup_printf("%3.0f %% %s", 100 * share, wait_name(largest)) : g_strdup("");
}

static void fill(table_t *table, const sweep_results_t *results)
{
    const sweep_plan_t *plan = results->plan;
    for (int i = 0; i < sweep_plan_point_keys(plan); i++)
        add_title(table, plan->keys[i].name, true);
    add_title(table, plan->repeats > 1 ? "mean time" : "time", false);
    if (results->has_uncertainty)
        add_title(table, "uncertainty", false);
    if (plan->repeats > 1) {
        add_title(table, "std. dev.", false);
        add_title(table, "min", false);
        add_title(table, "max", false);
    }
    if (plan->compared)
        add_title(table, "speed-up", false);
    if (results->scales)
        add_title(table, "efficiency", false);
    add_title(table, "largest wait", true);

    for (const sweep_row_t *row = results->rows; row < results->rows + results->row_count; row++) {
        for (int i = 0; i < sweep_plan_point_keys(plan); i++)
            add_cell(table, g_strdup(sweep_key_value(&plan->keys[i], row->run)));
        add_cell(table, format_time(row->seconds));
        if (results->has_uncertainty)
            add_cell(table, format_percent(row->uncertainty / row->seconds, row->uncertainty < 0.0995 * row->seconds));
        if (plan->repeats > 1) {
            add_cell(table, format_percent(row->deviation / row->seconds, 1));
            add_cell(table, format_time(row->least));
            add_cell(table, format_time(row->most));
        }
        if (plan->compared)
            add_cell(table, isnan(row->speedup) ? g_strdup("")
                                                : g_strdup_printf(row->speedup < 0.1 ? "%s%.2g" : "%s%.2f",
                                                                  row->is_insignificant ? "~" : "", row->speedup));
        if (results->scales)
            add_cell(table, format_percent(row->efficiency, row->efficiency < 0.0995));
        add_cell(table, format_largest_wait(results, row));
    }
}

GString *sweep_results_table(const sweep_results_t *results)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) widths = g_array_new(FALSE, FALSE, sizeof(int));
    fill(&(table_t){cells, widths}, results);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        int width = g_array_index(widths, int, i % widths->len);
        int padding = abs(width) - (int)g_utf8_strlen(cell, -1);
        g_string_append_printf(text, "%*s%s%*s  ", width < 0 ? 0 : padding, "", cell, width < 0 ? padding : 0, "");
        if ((i + 1) % widths->len == 0) {
            while (text->str[text->len - 1] == ' ')
                g_string_truncate(text, text->len - 1);
            g_string_append_c(text, '\n');
        }
    }
    g_autofree char *explanation = sweep_results_explain(results);
    if (explanation)
        g_string_append_printf(text, "\n%s\n", explanation);
    return text;
}

/* A spreadsheet would run text that begins like a formula, unless an apostrophe comes first. */
static void append_text(GString *csv, const char *text)
{
    bool is_negative_number = *text == '-' && units_parse(text + 1, UNIT_NONE, &(double){0}, NULL);
    g_autoptr(GString) field = g_string_new(*text && strchr("=+-@\t\r", *text) && !is_negative_number ? "'" : "");
    g_string_replace(g_string_append(field, text), "\"", "\"\"", 0);
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    g_string_append_printf(csv, "%s%s%s,", quote, field->str, quote);
}

static void append_number(GString *csv, double number)
{
    if (isfinite(number))
        g_string_append_printf(csv, "%.15g", number);
    g_string_append_c(csv, ',');
}

/* Scripts count columns, so new ones go at the end. */
GString *sweep_results_csv(const sweep_results_t *results)
{
    const sweep_plan_t *plan = results->plan;
    GString *csv = g_string_new(NULL);
    for (int i = 0; i < sweep_plan_point_keys(plan); i++)
        append_text(csv, plan->keys[i].name);
    g_string_append(csv, "simulated_seconds,speedup,efficiency,ranks,runs,stddev_seconds,min_seconds,max_seconds,");
    for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
        if (wait != WAIT_MEMORY)
            g_string_append_printf(csv, "wait_%s_seconds,", wait_name(wait));
    g_string_append(csv, "status,wait_memory_contention_seconds,uncertainty_seconds,significant\n");

    for (const sweep_row_t *row = results->rows; row < results->rows + results->row_count; row++) {
        for (int i = 0; i < sweep_plan_point_keys(plan); i++)
            append_text(csv, sweep_key_value(&plan->keys[i], row->run));
        const double numbers[] = {row->seconds,   row->speedup,   row->efficiency, row->succeeded ? row->ranks : NAN,
                                  row->succeeded, row->deviation, row->least,      row->most};
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            append_number(csv, numbers[i]);
        for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
            if (wait != WAIT_MEMORY)
                append_number(csv, row->waits[wait]);
        append_text(csv, sweep_row_status(results, row));
        append_number(csv, row->waits[WAIT_MEMORY]);
        append_number(csv, row->succeeded ? row->uncertainty : NAN);
        g_string_append(csv, !row->is_judged ? "\n" : row->is_insignificant ? "no\n" : "yes\n");
    }
    return csv;
}
