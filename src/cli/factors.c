#include "base/output.h"
#include "calibrate/factor_fit.h"
#include "cli/cli.h"

static bool fit(char **traces, const char *path, GError **error)
{
    if (g_strv_length(traces) != 2 || !path)
        return refuse(error, "factors takes -o FILE and two traces; see `rmasim factors --help`");
    if (output_replaces(path, traces[0]) || output_replaces(path, traces[1]))
        return refuse(error, "cannot write %s: it is one of the traces; choose another name", path);
    g_autoptr(GString) account = g_string_new(NULL);
    g_autoptr(GString) text = output_check(path, error) ? factor_fit(traces[0], traces[1], account, error) : NULL;
    return text && output_write(path, text, error) && output_write("/dev/stdout", account, error);
}

int cli_factors(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "File to write the factors to", "FILE"}, {0}};
    g_autoptr(GOptionContext) context = cli_options(
        "factors", "REAL-TRACE LOCAL-TRACE",
        "Compares a run on the cluster with the same run here, and fits a factor for the computation after each call.",
        "  rmasim record -o real.trace -- mpirun -np 32 ./solver small.in\n"
        "  rmasim run -np 32 --passes 3 --record here.trace ./solver small.in\n"
        "  rmasim factors -o solver.factors real.trace here.trace\n"
        "  rmasim run -np 1024 --ppn 32 --factors solver.factors ./solver large.in\n");
    cli_add_entries(context, entries);
    g_option_context_set_strict_posix(context, FALSE);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) traces = cli_parse(context, argv, &error);
    return traces && fit(traces, path, &error) ? EXIT_SUCCESS : cli_fail(error);
}
