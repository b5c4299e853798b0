#include "cli/repeats.h"

GHashTable *repeats_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool note(GHashTable *given, const char *name, const char *value, GError **error)
{
    const char *earlier = g_hash_table_lookup(given, name), *last_wins = g_getenv(REPEATS_VARIABLE);
    if (earlier && !g_str_equal(earlier, value) && g_strcmp0(last_wins, "1") != 0)
        return refuse(error,
                      "%s is given twice, as \"%s\" and as \"%s\": keep one, or set " REPEATS_VARIABLE
                      "=1 to let the last one count",
                      name, earlier, value);
    g_hash_table_insert(given, g_strdup(name), g_strdup(value));
    return true;
}

bool repeats_note(GHashTable *given, const char *option, const char *value, GError **error)
{
    if (!g_str_equal(option, "--set"))
        return note(given, option, value, error);
    g_auto(GStrv) parts = g_strsplit(value, "=", 2);
    if (g_strv_length(parts) != 2)
        return true;
    g_autofree char *name = g_strconcat("--set ", g_strstrip(parts[0]), NULL);
    return note(given, name, g_strstrip(parts[1]), error);
}
