#include "base/units.h"
#include "cli/simulation.h"
#include "live/live.h"

static bool parse_debugger(const char *command, int rank, const options_t *options, char ***words_p, GError **error)
{
    if (rank == -1 && !command)
        return true;
    if (rank < -1 || rank >= options->placement.ranks)
        return refuse(error, "--debug: there is no rank %d among %d", rank, options->placement.ranks);
    g_autoptr(GError) cause = NULL;
    return g_shell_parse_argv(command ? command : "gdb --args", NULL, words_p, &cause) ||
           refuse(error, "--debugger: %s", cause->message);
}

static bool parse_fold(const char *text, double *bytes, GError **error)
{
    const double least = 64 << 10, most = 0x1p50;
    if (text && !units_parse(text, UNIT_SIZE, bytes, error)) {
        g_prefix_error(error, "--fold: ");
        return false;
    }
    return !text || (*bytes >= least && *bytes <= most) || refuse(error, "--fold: %s is not from 64KiB to 1PiB", text);
}

static bool check_options(const options_t *options, GError **error)
{
    if (!options->arguments[0])
        return refuse(error, "the program is missing; see `rmasim run --help`");
    return options->placement.ranks > 0 ||
           refuse(error, "the number of ranks is missing: give -np N before the program");
}

static int simulate(const options_t *options, const program_t *program, int64_t fold_bytes, bool exact)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(live_t) live = NULL; /* outlasts the job */
    g_autoptr(simulation_t) simulation = simulation_new(options, &error);
    if (simulation)
        live = live_new(&simulation->world->setup, exact, &error);
    if (!live || !simulation_prepare(simulation, live_source(live), false, &error) ||
        !live_start(live, simulation->job, program, fold_bytes, &error))
        return cli_fail(error);
    if (!simulation_run(simulation, &error)) {
        live_abandon(live, &error);
        return simulation_fail(simulation, error);
    }
    /* A program that fails after MPI_Finalize has still been simulated to its end. */
    g_autoptr(GError) late_failure = NULL;
    live_finish(live, &late_failure);
    int status = simulation_finish(simulation, &error) ? EXIT_SUCCESS : cli_fail(error);
    return late_failure ? cli_fail(late_failure) : status;
}

int cli_run(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *debugger = NULL, *fold = NULL;
    int debugged_rank = -1;
    gboolean exact = FALSE;
    const GOptionEntry entries[] = {
        {"debug", 0, 0, G_OPTION_ARG_INT, &debugged_rank, "Run this rank under the debugger, with standard input",
         "RANK"},
        {"debugger", 0, 0, G_OPTION_ARG_FILENAME, &debugger, "Such as valgrind; default: \"gdb --args\"", "COMMAND"},
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact, "Stop every rank at every call: slower, and without shortcuts",
         NULL},
        {"fold", 0, 0, G_OPTION_ARG_FILENAME, &fold,
         "Allocations from this size on share their pages, and hold nonsense", "SIZE"},
        {0}};
    g_autoptr(GOptionContext) context =
        cli_options("run", "-np N [--] PROGRAM [ARGUMENT...]",
                    "Runs a program built with MPICH on a simulated cluster, and predicts its time.",
                    "  rmasim run -np 4 ./halo 50 pscw\n"
                    "  rmasim run -np 256 --platform fat-tree --ppn 4 --compute none --html halo.html ./halo 50 fence\n"
                    "  rmasim run -np 4 --debug 2 --debugger valgrind ./halo 1 fence\n");
    g_autoptr(GError) error = NULL;
    g_auto(options_t) options = {0};
    g_auto(GStrv) debugger_words = NULL;
    double fold_bytes = 0;
    g_option_context_add_main_entries(context, entries, NULL);
    if (!options_parse(context, argv, &options, &error) || !check_options(&options, &error) ||
        !parse_debugger(debugger, debugged_rank, &options, &debugger_words, &error) ||
        !parse_fold(fold, &fold_bytes, &error))
        return cli_fail(error);

    g_autofree char *library = installation_library_path("libmpich.so.12"), *folder = g_path_get_dirname(library);
    program_t program = {.command = options.arguments,
                         .library_folder = folder,
                         .debugger = debugger_words,
                         .debugged_rank = MAX(0, debugged_rank)};
    return simulate(&options, &program, (int64_t)fold_bytes, exact);
}
