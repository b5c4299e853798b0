#include "computation/factors.h"

#include "base/units.h"
#include "command/calls.h"
#include "computation/heading.h"

#define FORMAT "rmasim-factors"
#define OTHERWISE "otherwise"
enum { VERSION = 1 };

void factors_free(factors_t *factors)
{
    g_hash_table_unref(factors->of_place);
    g_free(factors);
}

/* A site is the user's text, and a line of the file must hold it. */
char *factors_name_place(unsigned call, const char *site)
{
    g_autofree char *escaped = g_uri_escape_string(site ? site : "", ":+/", TRUE);
    return g_strchomp(g_strjoin(" ", call == CALL_NONE ? "-" : call_name(call), escaped, NULL));
}

double factors_at(const factors_t *factors, const char *place)
{
    const double *factor = g_hash_table_lookup(factors->of_place, place);
    return factor ? *factor : 0;
}

static bool read_factor(factors_t *factors, const lines_t *lines, char *line, GError **error)
{
    const char *number = heading_take_word(&line), *call = heading_take_word(&line), *site = heading_take_word(&line);
    double factor;
    if (!units_parse(number, UNIT_NONE, &factor, NULL) || factor < FACTORS_LEAST || factor > FACTORS_MOST)
        return lines_refuse(lines, error, "\"%s\" is no factor from %g to %g", number, FACTORS_LEAST, FACTORS_MOST);
    if (!*call || *line)
        return lines_refuse(lines, error, "expected a factor, and then a call and its site, or \"" OTHERWISE "\"");
    if (g_hash_table_size(factors->of_place) == FACTORS_MAX_PLACES)
        return lines_refuse(lines, error, "a file may have at most %d factors", FACTORS_MAX_PLACES);
    return g_hash_table_insert(factors->of_place, g_strchomp(g_strjoin(" ", call, site, NULL)),
                               g_memdup2(&factor, sizeof factor)) ||
           lines_refuse(lines, error, "%s%s%s has a factor already", call, *site ? " " : "", site);
}

factors_t *factors_read(const char *path, GError **error)
{
    g_autoptr(lines_t) lines = heading_open(path, FORMAT, VERSION, "rmasim factors", error);
    if (!lines)
        return NULL;
    g_autoptr(factors_t) factors = g_new(factors_t, 1);
    *factors = (factors_t){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), .otherwise = 0};
    for (char *line; !*error && (line = lines_next(lines, error));)
        read_factor(factors, lines, line, error);
    factors->otherwise = factors_at(factors, OTHERWISE);
    if (!*error && factors->otherwise == 0)
        (void)refuse(error, "%s: it lacks the factor for all other places, such as \"1.5 " OTHERWISE "\"", path);
    return *error ? NULL : g_steal_pointer(&factors);
}

void factors_add_text(GString *text, const char *place, double factor)
{
    g_string_append_printf(text, "%.4g %s\n", CLAMP(factor, FACTORS_LEAST, FACTORS_MOST), place);
}

GString *factors_begin_text(double otherwise)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, FORMAT " %d\n", VERSION);
    factors_add_text(text, OTHERWISE, otherwise);
    return text;
}
