/* A saved report, through to its summary, its page, and a comparison with itself. */
#include "fuzz.h"

#include "report/comparison.h"
#include "report/run_page.h"
#include "report/saved.h"
#include "report/summary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    const char *path = fuzz_file("run.json", data, size);
    g_autoptr(json_t) document = saved_read(path, &error);
    if (!fuzz_outcome(document, &error))
        return 0;
    g_autofree char *summary = summary_make(document, true);
    g_assert(g_utf8_validate(summary, -1, NULL) && run_page_write("/dev/null", document, NULL));
    if (field(document, "partial"))
        return 0;
    compared_t run = {path, document};
    g_autoptr(json_t) comparison = comparison_make(run, run, 0);
    g_autofree char *text = comparison_text(comparison);
    g_assert(g_str_has_prefix(text, "B takes the same time") && !field_is_true(comparison, "fails"));
    return 0;
}
