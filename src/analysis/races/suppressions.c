#include "analysis/races/suppressions.h"

#include "base/lines.h"

struct suppressions {
    GPtrArray *patterns; /* two for each line */
};

static bool add_line(suppressions_t *suppressions, const lines_t *lines, char *line, GError **error)
{
    const char *blanks = " \t";
    char *rest;
    const char *first = strtok_r(line, blanks, &rest), *second = strtok_r(NULL, blanks, &rest);
    if (strtok_r(NULL, blanks, &rest))
        return lines_refuse(lines, error,
                            "a line has one pattern, or one for each access; write ? for a blank in a name");
    g_ptr_array_add(suppressions->patterns, g_strdup(first));
    g_ptr_array_add(suppressions->patterns, g_strdup(second ? second : "*"));
    return true;
}

suppressions_t *suppressions_read(const char *path, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return NULL;
    suppressions_t *suppressions = g_new(suppressions_t, 1);
    suppressions->patterns = g_ptr_array_new_with_free_func(g_free);
    GError *failure = NULL;
    for (char *line; (line = lines_next(lines, &failure)) && add_line(suppressions, lines, line, &failure);)
        ;
    if (!failure)
        return suppressions;
    g_propagate_error(error, failure);
    suppressions_free(suppressions);
    return NULL;
}

void suppressions_free(suppressions_t *suppressions)
{
    g_ptr_array_unref(suppressions->patterns);
    g_free(suppressions);
}

static bool matches(const char *pattern, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        if (g_pattern_match_simple(pattern, names->pdata[i]))
            return true;
    return false;
}

bool suppressions_match(const suppressions_t *suppressions, const GPtrArray *first, const GPtrArray *second)
{
    for (guint i = 0; i < suppressions->patterns->len; i += 2) {
        const char *one = suppressions->patterns->pdata[i], *other = suppressions->patterns->pdata[i + 1];
        if ((matches(one, first) && matches(other, second)) || (matches(one, second) && matches(other, first)))
            return true;
    }
    return false;
}
