/* The output of OSU's and of Intel's benchmarks, under each kind of layout. */
#include "fuzz.h"

#include "calibrate/calibration.h"
#include "calibrate/script.h"

#include <math.h>

static void check_table(const table_t *table)
{
    const experiment_t *experiment = &table->experiment;
    g_free(experiment_describe(experiment));
    g_assert(table->rows->len > 0 && experiment->window > 0 && experiment->ranks > 1);
    g_assert(experiment->ranks_per_host > 0 && experiment->ranks_per_host <= experiment->ranks);
    for (guint at = 0; at < table->rows->len; at++) {
        const row_t *row = table_row(table, at);
        g_assert(isfinite(row->value) && row->value > 0 && row->bytes <= TABLES_MAX_BYTES);
        g_assert(row->bytes > (at ? table_row(table, at - 1)->bytes : -1));
    }
    g_array_unref(script_write(experiment, table_row(table, 0), experiment->ranks - 1).commands);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const rank_layout_t layouts[] = {{0}, {.hosts = 1}, {2, 4, APART_UNSTATED}, {1, 2, APART_SOCKETS}};
    const char *path = fuzz_file("output", data, size);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(GPtrArray) tables = tables_new(), notes = g_ptr_array_new_with_free_func(g_free);
        GError *error = NULL;
        if (!fuzz_outcome(tables_read(path, layouts[i], 2, tables, notes, &error), &error))
            continue;
        calibration_screen(tables, 1e4, notes);
        for (guint at = 0; at < tables->len; at++)
            check_table(tables->pdata[at]);
    }
    return 0;
}
