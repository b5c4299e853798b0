/* A quantity of each kind. What is read must survive being formatted and read again. */
#include "fuzz.h"

#include "base/units.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    for (unit_kind_t kind = UNIT_TIME; kind <= UNIT_NONE; kind++) {
        GError *error = NULL;
        double value, again;
        if (!fuzz_outcome(units_parse(text, kind, &value, &error), &error))
            continue;
        g_assert(isfinite(value) && value >= 0);
        unit_text_t shown = units_format(value, kind);
        if (value > 1e-300 && value < 1e300)
            g_assert(units_parse(shown.text, kind, &again, NULL) && fabs(again - value) <= value * 1e-3);
    }
    return 0;
}
