#include "cli/options.h"

#include <stdio.h>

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
        printf("%-40s # %s", line, key->help);
        if (key->type == KEY_CHOICE)
            printf(" (%s)", key->fallback);
        putchar('\n');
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
        (void)refuse(&error, "profile takes one name or file");
    profile_t profile;
    if (!names || error || !options_load_profile(&profile, names[0] ? names[0] : "mpich", NULL, NULL, &error))
        return cli_fail(error);
    print_profile(&profile);
    return EXIT_SUCCESS;
}
