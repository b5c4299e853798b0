#include "calibrate/labels.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Tables that were copied from a web page have no-break spaces. */
void labels_squeeze_blanks(char *line)
{
    char *to = line;
    for (char *from = line; *from; from++) {
        bool is_no_break = strncmp(from, "\xc2\xa0", 2) == 0;
        if (!is_no_break && !g_ascii_isspace(*from))
            *to++ = *from;
        else if (to > line && to[-1] != ' ')
            *to++ = ' ';
        from += is_no_break;
    }
    *to = '\0';
    g_strchomp(line);
}

/* Skips what `srun --label`, `mpiexec -prepend-rank`, or mpirun's --tag-output and --timestamp-output put first. */
static char *skip_known(char *line)
{
    char *end = strstr(line, "<stdout>:");
    if (end)
        return g_strchug(end + strlen("<stdout>:"));
    end = line + strspn(line, "0123456789");
    if (end > line && *end == ':')
        return g_strchug(end + 1);
    end = line + strspn(line, "[0123456789,");
    return *line == '[' && *end == ']' ? g_strchug(end + 1) : line;
}

/* A number, a word, or one other character. */
static size_t token_length(const char *text)
{
    const char *kin = g_ascii_isdigit(*text) ? G_CSET_DIGITS : G_CSET_a_2_z G_CSET_A_2_Z;
    return g_ascii_isalnum(*text) ? strspn(text, kin) : 1;
}

static bool are_alike(char one, char other)
{
    return one == other || (g_ascii_isdigit(one) && g_ascii_isdigit(other)) ||
           (g_ascii_isalpha(one) && g_ascii_isalpha(other));
}

/* NULL if the line begins otherwise. Blanks do not count, as they pad numbers. */
static char *skip_alike(char *line, const char *example)
{
    for (;;) {
        line += *line == ' ';
        example += *example == ' ';
        if (!*example)
            return line;
        if (!are_alike(*line, *example))
            return NULL;
        line += token_length(line);
        example += token_length(example);
    }
}

char *labels_skip(char *line, const char *example)
{
    char *rest = *example ? skip_alike(line, example) : NULL;
    return rest ? rest : skip_known(line);
}
