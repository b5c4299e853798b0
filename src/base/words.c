#include "base/words.h"

#include <glib.h>
#include <string.h>

char *words_quote(char *const *words)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+-./:=@_{}";
    GString *line = g_string_new(NULL);
    for (; *words; words++) {
        g_autofree char *quoted = **words && !(*words)[strspn(*words, plain)] ? NULL : g_shell_quote(*words);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted ? quoted : *words);
    }
    return g_string_free(line, FALSE);
}

/* The fewest insertions, deletions and replacements that turn one into the other, in any letter case. */
static size_t edit_distance(const char *one, const char *other)
{
    size_t length = strlen(other);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*one) != g_ascii_tolower(other[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *words_closest(const char *word, const char *const *known)
{
    const size_t least_prefix = 3;
    const char *closest = NULL;
    size_t length = strlen(word), least = MIN(3, 1 + length / 3);
    for (; *known; known++) {
        if (length > strlen(*known) + least)
            continue;
        size_t distance = length >= least_prefix && g_str_has_prefix(*known, word) ? 1 : edit_distance(word, *known);
        if (distance < least) {
            least = distance;
            closest = *known;
        }
    }
    return closest;
}
