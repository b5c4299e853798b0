/* What the user should know of the tables before they are fitted. */
#include "calibrate/calibration.h"

/* No network completes an operation at its target, or delivers a message, in less. */
#define LEAST_NETWORK_MICROSECONDS 0.5
/* Between the quartiles of the runs of one size. Noise alone stays well below. */
#define SUSPECT_RATIO 3.0

static void drop_costly_rows(table_t *table, double most, const char *name, GPtrArray *notes)
{
    guint kept = 0;
    while (kept < table->rows->len && bench_work(&table->experiment, table_row(table, kept)) <= most)
        kept++;
    if (kept == table->rows->len)
        return;
    g_ptr_array_add(notes, g_strdup_printf("%s: passed over from %" G_GINT64_FORMAT " bytes on, as a row has more than "
                                           "%.0f messages and packets to simulate",
                                           name, table_row(table, kept)->bytes, most));
    g_array_set_size(table->rows, kept);
}

static void note_unlike_runs(const table_t *table, const char *name, GPtrArray *notes)
{
    double ratio = 0;
    int64_t bytes = 0;
    for (guint i = 0; i < table->rows->len; i++) {
        const GArray *samples = table_row(table, i)->samples;
        guint quarter = samples->len / 4;
        double here =
            g_array_index(samples, double, samples->len - 1 - quarter) / g_array_index(samples, double, quarter);
        bytes = here > ratio ? table_row(table, i)->bytes : bytes;
        ratio = MAX(ratio, here);
    }
    if (ratio >= SUSPECT_RATIO)
        g_ptr_array_add(notes, g_strdup_printf("%s: its runs differ %.0f-fold at %" G_GINT64_FORMAT " bytes, and count "
                                               "by their median: are they all of one network and library?",
                                               name, ratio, bytes));
}

static void note_shared_host(const table_t *table, const char *name, GPtrArray *notes)
{
    const experiment_t *experiment = &table->experiment;
    if (experiment->ranks_per_host == 1 && experiment->pattern == PATTERN_LATENCY &&
        experiment->sync != SYNC_FLUSH_LOCAL && table_row(table, 0)->value < LEAST_NETWORK_MICROSECONDS)
        g_ptr_array_add(notes, g_strdup_printf("%s: %.2f us is too quick for a network: if both ranks shared a host, "
                                               "give the file as --one-host",
                                               name, table_row(table, 0)->value));
}

void calibration_screen(GPtrArray *tables, double most, GPtrArray *notes)
{
    for (guint i = 0; i < tables->len;) {
        table_t *table = tables->pdata[i];
        g_autofree char *name = experiment_describe(&table->experiment);
        note_unlike_runs(table, name, notes);
        note_shared_host(table, name, notes);
        drop_costly_rows(table, most, name, notes);
        if (table->rows->len)
            i++;
        else
            g_ptr_array_remove_index(tables, i);
    }
}
