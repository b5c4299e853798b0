/* A file of kept computation, or of factors. */
#include "fuzz.h"

#include "computation/factors.h"
#include "computation/kept.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("computation", data, size);
    GError *error = NULL;
    g_autoptr(kept_t) kept = kept_read(path, 2, &error);
    fuzz_outcome(kept, &error);
    g_autoptr(factors_t) factors = factors_read(path, &error);
    if (fuzz_outcome(factors, &error))
        g_assert(factors->otherwise >= FACTORS_LEAST && factors->otherwise <= FACTORS_MOST);
    return 0;
}
