#include "base/words.h"

#include <glib.h>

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
