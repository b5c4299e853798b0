#include "cli/reruns.h"

#include "cli/options.h"
#include "cli/repeats.h"
#include "report/report.h"
#include "sweep/plan.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct reruns {
    char **options, **arguments;
    char *rmasim, *folder, *report, *computation;
    bool measures, has_measured;
    off_t input_offset; /* negative unless standard input is a file */
};

reruns_t *reruns_new(char **command, GError **error)
{
    static const char *const outputs[] = {"--json", "--html", "--otf2", "--perfetto", "--record", "--keep-computation"};
    g_autoptr(reruns_t) reruns = g_new0(reruns_t, 1);
    int count = options_count(command);
    reruns->options = g_new0(char *, count + 1);
    memcpy(reruns->options, command, count * sizeof *command);
    reruns->arguments = command + count;
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        if (sweep_find_option(reruns->options, outputs[i])) {
            (void)refuse(error, "every run would write the same %s: leave it out after `%s`", outputs[i], command[0]);
            return NULL;
        }
    }
    struct stat file;
    const char *trace = g_str_equal(command[0], "replay") ? reruns->arguments[0] : NULL;
    if (trace && stat(trace, &file) == 0 && S_ISFIFO(file.st_mode)) {
        (void)refuse(error, "%s is a pipe, but every run has to read the trace: save it to a file first", trace);
        return NULL;
    }
    if (!options_check_repeats(command, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    if (!(reruns->folder = g_dir_make_tmp("rmasim-XXXXXX", &cause))) {
        (void)refuse(error, "%s", cause->message);
        return NULL;
    }
    reruns->rmasim = installation_program();
    reruns->report = g_build_filename(reruns->folder, "report.json", NULL);
    reruns->computation = g_build_filename(reruns->folder, "computation", NULL);
    reruns->measures = g_str_equal(command[0], "run") && !sweep_find_option(reruns->options, "--computation") &&
                       g_strcmp0(sweep_find_option(reruns->options, "--compute"), "none") != 0;
    reruns->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    /* The changed setting follows the command's own, and replaces it. */
    g_setenv(REPEATS_VARIABLE, "1", TRUE);
    return g_steal_pointer(&reruns);
}

void reruns_free(reruns_t *reruns)
{
    if (reruns->folder) {
        g_autofree char *partial = report_partial_path(reruns->report);
        g_unlink(partial);
        g_unlink(reruns->report);
        g_unlink(reruns->computation);
        g_rmdir(reruns->folder);
    }
    char *texts[] = {reruns->rmasim, reruns->folder, reruns->report, reruns->computation};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(reruns->options);
    g_free(reruns);
}

static void allow_interrupts(void *unused G_GNUC_UNUSED)
{
    signal(SIGINT, SIG_DFL);
}

/* Ctrl-C ends the run, and so the search, and leaves this process to remove its files. */
static bool spawn(const reruns_t *reruns, char **argv, GError **error)
{
    bool has_input = reruns->input_offset >= 0 && lseek(STDIN_FILENO, reruns->input_offset, SEEK_SET) >= 0;
    GSpawnFlags flags = G_SPAWN_STDOUT_TO_DEV_NULL | (has_input ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    g_autofree char *messages = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    sighandler_t before = signal(SIGINT, SIG_IGN);
    bool has_run = g_spawn_sync(NULL, argv, NULL, flags, allow_interrupts, NULL, NULL, &messages, &status, &cause);
    signal(SIGINT, before);
    if (!has_run)
        return refuse(error, "%s", cause->message);
    if (status == 0)
        return true;
    (void)fputs(messages, stderr);
    const int after_signal = 128;
    g_set_error(error, RMASIM_ERROR, WIFEXITED(status) ? WEXITSTATUS(status) : after_signal + WTERMSIG(status),
                "a run has not come to its end, so there is no result");
    return false;
}

static bool run(reruns_t *reruns, const char *setting, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, reruns->rmasim);
    guint count = g_strv_length(reruns->options);
    count -= g_str_equal(reruns->options[count - 1], "--");
    for (guint i = 0; i < count; i++)
        g_strv_builder_add(words, reruns->options[i]);
    g_strv_builder_add_many(words, "--quiet", "--json", reruns->report, NULL);
    if (reruns->measures)
        g_strv_builder_add_many(words, reruns->has_measured ? "--computation" : "--keep-computation",
                                reruns->computation, NULL);
    if (setting)
        g_strv_builder_add_many(words, "--set", setting, NULL);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)reruns->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return reruns->has_measured = spawn(reruns, argv, error);
}

json_t *reruns_make(reruns_t *reruns, const char *setting, GError **error)
{
    if ((reruns->measures && !reruns->has_measured && !run(reruns, NULL, error)) || !run(reruns, setting, error))
        return NULL;
    json_error_t fault;
    json_t *report = json_load_file(reruns->report, 0, &fault);
    if (!report)
        (void)refuse(error, "%s: %s", reruns->report, fault.text);
    return report;
}
