/* A stored sweep, through to each form of its results. The input is sweep.json, and then, each after a form feed, the
 * records of the first runs. */
#include "fuzz.h"

#include "sweep/results.h"

#include <glib/gstdio.h>

enum { MOST_RECORDS = 8, MOST_RUNS = 200 };

static void present(const sweep_t *sweep)
{
    GError *error = NULL;
    g_autoptr(sweep_results_t) results = sweep_results_gather(sweep, &error);
    if (!fuzz_outcome(results, &error))
        return;
    g_autoptr(GString) table = sweep_results_table(results), csv = sweep_results_csv(results);
    g_assert(g_utf8_validate(table->str, (gssize)table->len, NULL) && g_str_has_suffix(csv->str, "\n"));
    if (results->has_numbers)
        g_assert(sweep_results_write_page(results, "/dev/null", NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(input ? input : "", "\f", 1 + MOST_RECORDS);
    if (!parts[0])
        return 0;
    GError *error = NULL;
    g_autofree char *folder = g_path_get_dirname(fuzz_file("sweep.json", parts[0], strlen(parts[0])));
    g_autoptr(sweep_t) sweep = sweep_open(folder, &error);
    if (!fuzz_outcome(sweep, &error) || sweep->plan.runs > MOST_RUNS)
        return 0;

    const char *records[MOST_RECORDS] = {0};
    for (int run = 0; run < sweep->plan.runs && parts[run + 1]; run++) {
        g_autofree char *name = sweep_run_path(sweep, ".", run, "json");
        records[run] = fuzz_file(name, parts[run + 1], strlen(parts[run + 1]));
    }
    present(sweep);
    for (int run = 0; run < MOST_RECORDS && records[run]; run++)
        g_unlink(records[run]);
    return 0;
}
