#include "cli/cli.h"

#include "base/exhaustion.h"

#include <locale.h>
#include <malloc.h>
#include <stdio.h>

void cli_prepare(void)
{
    /* Numbers and messages are the same in every locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Large messages come and go. To return their memory to the system each time would triple their cost. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    exhaustion_install();
}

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
