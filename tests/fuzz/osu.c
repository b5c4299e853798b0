/* The output of OSU's benchmarks. */
#include "fuzz.h"

#include "calibrate/osu.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) tables = osu_tables_new(), notes = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;
    if (!fuzz_outcome(osu_read(fuzz_file("output", data, size), tables, notes, &error), &error))
        return 0;
    for (guint i = 0; i < tables->len; i++) {
        const osu_table_t *table = tables->pdata[i];
        g_free(osu_describe(&table->experiment));
        g_assert(table->rows->len > 0 && table->experiment.pairs > 0 && table->experiment.window > 0);
        for (guint at = 0; at < table->rows->len; at++) {
            const osu_row_t *row = osu_row(table, at);
            g_assert(isfinite(row->value) && row->value > 0 && row->bytes <= OSU_MAX_BYTES);
            g_assert(row->bytes > (at ? osu_row(table, at - 1)->bytes : -1));
        }
    }
    return 0;
}
