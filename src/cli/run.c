#include "base/lines.h"
#include "base/units.h"
#include "carrier/program.h"
#include "cli/carriers.h"
#include "cli/code_options.h"
#include "trace/format/actions.h"

enum { MAX_PASSES = 1000 };

static bool parse_debugger(const char *command, int rank, const options_t *options, char ***words_p, GError **error)
{
    if (rank == -1 && !command)
        return true;
    if (rank < -1 || rank >= options->placement.ranks)
        return refuse(error, "--debug: there is no rank %d among %d, which count from 0", rank,
                      options->placement.ranks);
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

/* Two kinds of file that are often taken for the program. */
static bool check_program(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        return true;
    g_autofree char *in_path = g_find_program_in_path(path);
    g_autoptr(lines_t) lines = in_path ? NULL : lines_open(path, NULL);
    const char *first = lines ? lines_next(lines, NULL) : NULL;
    if (first && g_str_has_prefix(first, TRACE_MAGIC))
        return refuse(error, "cannot run %s: it is a trace, which `rmasim replay` takes", path);
    return !g_regex_match_simple("\\.(c|cc|cpp|cxx|f|f90)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           refuse(error, "cannot run %s: it is source code; compile it first, as with `mpicc.mpich -O2 -g`", path);
}

static bool check_options(const options_t *options, GError **error)
{
    if (!options->arguments[0])
        return refuse(error, "the program is missing; see `rmasim run --help`");
    if (!check_program(options->arguments[0], error))
        return false;
    return options->placement.ranks > 0 ||
           refuse(error, "the number of ranks is missing: give -np N before the program");
}

static bool check_computation(const options_t *options, int passes, bool debugs, GError **error)
{
    if (passes < 1 || passes > MAX_PASSES)
        return refuse(error, "--passes: %d is not from 1 to %d", passes, MAX_PASSES);
    if (passes > 1 && debugs)
        return refuse(error, "a debugger cannot follow several passes: leave out --passes");
    if (options->computation && options->keep_computation)
        return refuse(error, "--computation uses what --keep-computation has kept: give one of the two");
    return options->computes || !options->keep_computation ||
           refuse(error, "--compute none measures nothing for --keep-computation: leave out one of the two");
}

/* A script or an interpreter does not show which MPI it will load. Its ranks say so if the choice was wrong. */
static void choose_profile(options_t *options, const char *library_folder)
{
    g_unsetenv(ASSUMED_PROFILE_VARIABLE);
    if (!options->has_default_profile)
        return;
    if (program_uses_open_mpi(options->arguments, library_folder)) {
        g_free(options->profile);
        options->profile = g_strdup("openmpi");
    }
    g_setenv(ASSUMED_PROFILE_VARIABLE, options->profile, TRUE);
}

int cli_run(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *debugger = NULL, *fold = NULL, *carrier = NULL;
    int debugged_rank = -1, passes = 1;
    g_auto(options_t) options = {0};
    gboolean exact = FALSE, is_lenient = FALSE;
    const GOptionEntry entries[] = {
        {"carrier", 0, 0, G_OPTION_ARG_FILENAME, &carrier, "How ranks are run: auto (default), process or fiber",
         "KIND"},
        {"debug", 0, 0, G_OPTION_ARG_INT, &debugged_rank, "Run this rank under a debugger, and give it standard input",
         "RANK"},
        {"debugger", 0, 0, G_OPTION_ARG_FILENAME, &debugger,
         "Tool that --debug starts, such as valgrind; default: \"gdb --args\"", "COMMAND"},
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact,
         "Simulate every MPI call in strict order of time, with no shortcuts; slower", NULL},
        {"lenient", 0, 0, G_OPTION_ARG_NONE, &is_lenient,
         "Warn instead of failing on misuse of MPI that MPICH lets pass", NULL},
        {"fold", 0, 0, G_OPTION_ARG_FILENAME, &fold,
         "Save memory: allocations from this size on share their pages, and lose their values", "SIZE"},
        {"passes", 0, 0, G_OPTION_ARG_INT, &passes,
         "Run the program N times, and take the least time of each stretch of computation", "N"},
        {"keep-computation", 0, 0, G_OPTION_ARG_FILENAME, &options.keep_computation,
         "Save the measured times of the computation, for --computation", "FILE"},
        {"computation", 0, 0, G_OPTION_ARG_FILENAME, &options.computation,
         "Use the times that --keep-computation saved in place of this run's own", "FILE"},
        {"factors", 0, 0, G_OPTION_ARG_FILENAME, &options.factors,
         "Scale computation by the factors that `rmasim factors` wrote", "FILE"},
        {0}};
    g_autoptr(GOptionContext) context = cli_options(
        "run", "-np N [--] PROGRAM [ARGUMENT...]", "Runs an MPI program on a simulated cluster, and predicts its time.",
        "  rmasim run -np 4 ./halo 50 pscw\n"
        "  rmasim run -np 256 --platform fat-tree --ppn 4 --compute none --html halo.html ./halo 50 fence\n"
        "  rmasim run -np 4 --debug 2 --debugger valgrind ./halo 1 fence\n");
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) debugger_words = NULL;
    double fold_bytes = 0;
    g_auto(code_patterns_t) patterns = {0};
    code_options_add(context, &patterns);
    cli_add_entries(context, entries);
    if (!options_parse(context, argv, &options, &error) || !check_options(&options, &error) ||
        !parse_debugger(debugger, debugged_rank, &options, &debugger_words, &error) ||
        !parse_fold(fold, &fold_bytes, &error) || !check_computation(&options, passes, debugger_words, &error))
        return cli_fail(error);
    /* So a sweep may vary --compute. */
    if (!options.computes) {
        passes = 1;
        g_clear_pointer(&options.computation, g_free);
        g_clear_pointer(&options.factors, g_free);
    }

    g_autofree char *library = installation_library_path("libmpi-rmasim.so"), *folder = g_path_get_dirname(library);
    choose_profile(&options, folder);
    program_t program = {.command = options.arguments,
                         .library_folder = folder,
                         .debugger = debugger_words,
                         .debugged_rank = MAX(0, debugged_rank),
                         .looks_for_races = options.races};
    run_request_t request = {program, (int64_t)fold_bytes, exact, passes, is_lenient, .patterns = &patterns};
    return carriers_choose(carrier, &request, argv, &options, &error) ? passes_run(&options, &request)
                                                                      : cli_fail(error);
}
