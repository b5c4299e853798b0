#include "base/output.h"
#include "cli/cli.h"
#include "cli/code_options.h"
#include "trace/format/part.h"
#include "trace/record/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Open MPI's launchers are links to programs with names of their own. */
static const char *guess_mpi(const char *launcher)
{
    g_autofree char *found = g_find_program_in_path(launcher);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    return real && g_regex_match_simple("openmpi|/(orterun|prterun|prte)$", real, 0, 0) ? "openmpi" : "mpich";
}

static char *find_recorder(const char *mpi, GError **error)
{
    g_autofree char *name = g_strdup_printf("librmasim-record-%s.so", mpi);
    g_autofree char *path =
        strchr(mpi, '/') || g_str_has_suffix(mpi, ".so") ? g_strdup(mpi) : installation_library_path(name);
    char *real = realpath(path, NULL);
    if (!real)
        (void)refuse(error,
                     "there is no recorder %s: build one with `make -C src/recorder MPICC=mpicc` in rmasim's "
                     "source, and name it with --mpi",
                     path);
    return real;
}

/* The loader splits LD_PRELOAD at blanks and colons, but its search path only at colons. */
static char **environment_for(const char *recorder, const char *folder)
{
    g_autofree char *directory = g_path_get_dirname(recorder), *name = g_path_get_basename(recorder);
    bool has_blank = strchr(recorder, ' ');
    g_autofree char *preload = g_strjoin(":", has_blank ? name : recorder, g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *search = g_strjoin(":", directory, g_getenv("LD_LIBRARY_PATH"), NULL);
    char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, TRUE);
    if (has_blank)
        environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", search, TRUE);
    return g_environ_setenv(environment, PART_VARIABLE, folder, TRUE);
}

/* With all signals held. Those that a terminal has not sent to the command already are passed on. */
static int wait_for(pid_t child, int *interruption_p)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sender;
        int number = sigwaitinfo(&awaited, &sender);
        if (number < 0 || number == SIGCHLD)
            continue;
        *interruption_p = number;
        if (sender.si_code != SI_KERNEL)
            kill(child, number);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_command(char **command, char **environment, int *status_p, GError **error)
{
    (void)signal(SIGCHLD, SIG_DFL);
    sigset_t before = output_hold_signals();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int failure = posix_spawnp(&child, command[0], NULL, &attributes, command, environment), interruption = 0;
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        *status_p = wait_for(child, &interruption);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (interruption)
        g_set_error(error, RMASIM_ERROR, 128 + interruption, "the run was interrupted, so no trace is written");
    return !interruption && (!failure || refuse(error, "cannot run %s: %s", command[0], g_strerror(failure)));
}

static merge_outcome_t merge(const char *folder, const char *output, code_patterns_t *patterns, GError **error)
{
    int ranks;
    merge_outcome_t outcome = merge_parts(folder, output, patterns, &ranks, error);
    if (outcome != MERGE_DONE)
        return outcome;
    code_patterns_warn(patterns);
    fprintf(stderr, "rmasim: wrote %s, a trace of %d rank%s\n", output, ranks, ranks == 1 ? "" : "s");
    return outcome;
}

static int record(char **command, const char *mpi, const char *output, code_patterns_t *patterns)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *recorder = find_recorder(mpi ? mpi : guess_mpi(command[0]), &error);
    /* Beside the trace, which is likely to be in a folder that all hosts see. */
    g_autofree char *pattern = g_strconcat(g_str_has_prefix(output, "/dev/") ? "trace" : output, ".parts-XXXXXX", NULL);
    g_autofree char *folder = g_canonicalize_filename(pattern, NULL);
    if (!recorder || !(g_mkdtemp(folder) || refuse(&error, "cannot make %s: %s", folder, g_strerror(errno))))
        return cli_fail(error);

    g_auto(GStrv) environment = environment_for(recorder, folder);
    int status = EXIT_SUCCESS;
    bool has_run = run_command(command, environment, &status, &error);
    bool keeps_parts = has_run && merge(folder, output, patterns, &error) == MERGE_NOT_WRITTEN;
    int own_status = error ? cli_fail(error) : EXIT_SUCCESS;
    if (keeps_parts)
        fprintf(stderr, "rmasim: the ranks' parts are kept, for `rmasim record --merge %s -o TRACE`\n", folder);
    else
        merge_remove_parts(folder);
    return has_run && status ? status : own_status;
}

static bool check_arguments(char **command, const char *output, const char *parts, GError **error)
{
    if (!output)
        return refuse(error, "the trace is missing: give -o TRACE before the command");
    if (!parts == !command[0])
        return refuse(error, "record takes either a command or --merge; see `rmasim record --help`");
    for (char **word = command; *word; word++)
        if (g_file_test(*word, G_FILE_TEST_EXISTS) && output_replaces(output, *word))
            return refuse(error, "-o would replace %s, which the command names: give the trace another name", *word);
    return output_check(output, error);
}

int cli_record(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *output = NULL, *mpi = NULL, *parts = NULL;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, text, &output, "File to write the trace to; gzipped if its name ends in .gz", "TRACE"},
        {"mpi", 0, 0, text, &mpi,
         "Recorder to preload: mpich, openmpi or one that you built; default: that for the launcher's MPI",
         "NAME|FILE"},
        {"merge", 0, 0, text, &parts, "Run nothing, and merge the files that recorded ranks have left in DIR", "DIR"},
        {0}};
    g_autoptr(GOptionContext) context =
        cli_options("record", "-o TRACE [--] COMMAND [ARGUMENT...]",
                    "Records a run under a real MPI library, for `rmasim replay`. On several hosts, all must see the\n"
                    "trace's folder, and get LD_PRELOAD and " PART_VARIABLE " from the launcher.",
                    "  rmasim record -o halo.trace -- mpirun.mpich -np 2 ./halo\n"
                    "  rmasim record -o halo.trace -- mpirun.openmpi -x LD_PRELOAD -x " PART_VARIABLE " -np 2 ./halo\n"
                    "  rmasim record -o halo.trace.gz --merge parts\n");
    g_auto(code_patterns_t) patterns = {0};
    cli_add_entries(context, entries);
    code_options_add(context, &patterns);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) command = cli_parse(context, argv, &error);
    if (!command || !check_arguments(command, output, parts, &error))
        return cli_fail(error);
    if (!parts)
        return record(command, mpi, output, &patterns);
    return merge(parts, output, &patterns, &error) == MERGE_DONE ? EXIT_SUCCESS : cli_fail(error);
}
