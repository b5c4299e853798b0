#include "cli/options.h"

#include <stdio.h>

enum { KEY_WIDTH = 40, LINE_WIDTH = 116 };

/* Cuts a list of rules after those that fit a line, and returns the rest, or NULL. */
static char *cut_line(char *text, ptrdiff_t width)
{
    char *cut = (ptrdiff_t)strlen(text) > width ? strstr(text, "; ") : NULL;
    if (!cut)
        return NULL;
    for (char *next; (next = strstr(cut + 1, "; ")) && next - text < width;)
        cut = next;
    cut[1] = '\0';
    return cut + 2;
}

/* What it prints is a profile file. */
static void print_profile(const profile_t *profile)
{
    int count;
    const profile_key_t *keys = profile_keys(&count);
    for (int i = 0; i < count; i++) {
        const profile_key_t *key = &keys[i];
        g_autofree char *value = profile_format(profile, key);
        g_autofree char *line = g_strconcat(key->name, " = ", value, NULL);
        if (i > 0 && strncmp(key->name, keys[i - 1].name, strcspn(key->name, ".") + 1) != 0)
            putchar('\n');
        char *rest = cut_line(line, KEY_WIDTH);
        printf("%-*s # %s", KEY_WIDTH, line, key->help);
        g_autofree char *words = profile_words(key);
        if (words)
            printf(" (%s)", words);
        putchar('\n');
        for (char *rules; (rules = rest);) {
            rest = cut_line(rules, LINE_WIDTH);
            printf("    %s\n", rules);
        }
    }
}

int cli_profile(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = cli_options(
        "profile", "[NAME|FILE]", "Prints every key of a profile with its value and meaning. The default is mpich.",
        "  rmasim profile ideal\n"
        "  rmasim profile > mine.ini\n");
    g_auto(GStrv) names = cli_parse(context, argv, &error);
    if (names && g_strv_length(names) > 1)
        (void)refuse(&error, "profile takes one name or file; see `rmasim profile --help`");
    profile_t profile;
    if (!names || error || !options_load_profile(&profile, names[0] ? names[0] : "mpich", NULL, NULL, &error))
        return cli_fail(error);
    print_profile(&profile);
    return EXIT_SUCCESS;
}
