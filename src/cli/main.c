#include "base/words.h"
#include "cli/cli.h"
#include "config.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} subcommands[] = {
    {"run", cli_run, "Run an MPI program on a simulated cluster"},
    {"replay", cli_replay, "Replay a trace on a simulated cluster"},
    {"record", cli_record, "Record a trace of a run under a real MPI library"},
    {"platform", cli_platform, "Write a platform from a few numbers or a cluster's own files, or check one"},
    {"sweep", cli_sweep, "Repeat a run or replay over varied values, and compare the times"},
    {"report", cli_report, "Show the summary or the page of a saved run"},
    {"compare", cli_compare, "Say what changed between two saved runs"},
    {"tolerance", cli_tolerance, "Find how much latency or how little bandwidth a program tolerates"},
    {"calibrate", cli_calibrate, "Fit a platform and a profile to the output of the OSU or Intel benchmarks"},
    {"factors", cli_factors, "Fit factors that turn this machine's computation into a cluster's"},
    {"profile", cli_profile, "List the keys of a profile, with their values"},
};

static void print_help(void)
{
    puts("Usage: rmasim SUBCOMMAND [OPTION...] [ARGUMENT...]\n\n"
         "Predicts how MPI one-sided programs run on a cluster that you describe.\n\nSubcommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        printf("  %-10s  %s\n", subcommands[i].name, subcommands[i].help);
    puts("\nOptions:\n"
         "  --help      Show this text; after a subcommand, its options and examples\n"
         "  --version   Show the version\n\n"
         "Examples:\n"
         "  mpicc.mpich -O2 -g halo.c -o halo\n"
         "  rmasim run -np 256 --platform fat-tree ./halo 50 pscw");
}

/* At exit, since GLib ends the process itself after --help. */
static void check_standard_output(void)
{
    int cause = fflush(stdout) == 0 ? 0 : errno;
    if (!ferror(stdout))
        return;
    fprintf(stderr, "rmasim: cannot write to standard output%s%s\n", cause ? ": " : "", cause ? g_strerror(cause) : "");
    _exit(STATUS_REFUSED);
}

static void refuse_subcommand(const char *name)
{
    const char *names[G_N_ELEMENTS(subcommands) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        names[i] = subcommands[i].name;
    const char *meant = words_closest(name + strspn(name, "-"), names);
    fprintf(stderr, "rmasim: there is no subcommand \"%s\"", name);
    if (meant)
        fprintf(stderr, ": did you mean `rmasim %s`?\n", meant);
    else if (*name == '-' || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        fputs(": begin with `rmasim run` for a program, or `rmasim replay` for a trace; see `rmasim --help`\n", stderr);
    else
        fputs("; see `rmasim --help`\n", stderr);
}

int main(int argc, char **argv)
{
    cli_prepare();
    (void)atexit(check_standard_output);
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        if (g_str_equal(name, subcommands[i].name))
            return subcommands[i].run(argc - 1, argv + 1);
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help")) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (g_str_equal(name, "--version")) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    if (argc > 1)
        refuse_subcommand(name);
    else
        fputs("rmasim: a subcommand is missing; see `rmasim --help`\n", stderr);
    return STATUS_REFUSED;
}
