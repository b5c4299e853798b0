#include "cli/cli.h"

#include <stdio.h>

int cli_fail(const GError *error)
{
    fprintf(stderr, "rmasim: %s\n", error->message);
    return error->domain == RMASIM_ERROR ? error->code : STATUS_REFUSED;
}

GOptionContext *cli_options(const char *name, const char *parameters, const char *summary, const char *examples)
{
    g_autofree char *program = g_strconcat("rmasim ", name, NULL);
    g_autofree char *description = g_strconcat("Examples:\n", examples, NULL);
    g_set_prgname(program);
    GOptionContext *context = g_option_context_new(parameters);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, description);
    g_option_context_set_strict_posix(context, TRUE);
    return context;
}

char **cli_parse(GOptionContext *context, char **argv, GError **error)
{
    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &arguments, &cause)) {
        (void)refuse(error, "%s; see `%s --help`", cause->message, g_get_prgname());
        return NULL;
    }
    return g_strdupv(arguments + (g_strcmp0(arguments[1], "--") == 0 ? 2 : 1));
}

char *cli_own_program(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

/* Beside the program first, so that a build tree or a moved installation uses its own files. */
static char *own_path(const char *beside, const char *installed, const char *name)
{
    g_autofree char *program = cli_own_program();
    g_autofree char *bin = g_path_get_dirname(program ? program : ".");
    g_autofree char *prefix = g_path_get_dirname(bin);
    g_autofree char *path = g_build_filename(prefix, beside, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : g_build_filename(installed, name, NULL);
}

char *cli_library_path(const char *name)
{
    return own_path("lib/rmasim", PKGLIBDIR, name);
}

char *cli_data_path(const char *name)
{
    return own_path("share/rmasim", PKGDATADIR, name);
}
