#include "computation/heading.h"

#include <string.h>

char *heading_take_word(char **line_p)
{
    char *word = *line_p, *end = word + strcspn(word, " \t");
    *line_p = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

lines_t *heading_open(const char *path, const char *format, int version, const char *maker, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    char *line = lines ? lines_next(lines, error) : NULL;
    guint64 found;
    if (*error)
        return NULL;
    if (!line)
        (void)refuse(error, "%s: it is empty; `%s` writes such a file", path, maker);
    else if (!g_str_equal(heading_take_word(&line), format) ||
             !g_ascii_string_to_unsigned(line, 10, 1, G_MAXINT, &found, NULL))
        lines_refuse(lines, error, "expected \"%s %d\", as `%s` writes it", format, version, maker);
    else if (found > (guint64)version)
        lines_refuse(lines, error, "version %d needs a later release of rmasim", (int)found);
    return *error ? NULL : g_steal_pointer(&lines);
}
