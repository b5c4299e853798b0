#include "sweep/run.h"

#include "base/units.h"
#include "report/report.h"
#include "sweep/child.h"
#include "sweep/inputs.h"
#include "sweep/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const sweep_t *sweep;
    const char *rmasim;
    sweep_sharing_t *sharing;
    GQueue waiting; /* of runs */
    GQueue running; /* of task_t */
    guint ended, total;
    GError *error;
} runner_t;

typedef struct {
    runner_t *runner;
    int run;
    char *own_files;
    sweep_child_t *child;
} task_t;

static void task_free(task_t *task)
{
    g_free(task->own_files);
    g_free(task);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(task_t, task_free)

static void show_progress(const runner_t *runner, int run)
{
    g_auto(sweep_record_t) record = {0};
    if (!isatty(STDERR_FILENO) || !sweep_record_read(runner->sweep, run, &record, NULL))
        return;
    g_autofree char *point = sweep_plan_describe(&runner->sweep->plan, run);
    fprintf(stderr, "[%u/%u] %s: %s\n", runner->ended, runner->total, point,
            record.status ? record.message : units_format(record.seconds, UNIT_TIME).text);
}

static void on_ended(int status, json_t *inputs, void *context)
{
    g_autoptr(task_t) task = context;
    runner_t *runner = task->runner;
    g_queue_remove(&runner->running, task);
    runner->ended++;
    sweep_sharing_end(runner->sharing, task->run, status == 0);
    /* A run that was cut short has not failed, and what was stored for it stays. */
    if (runner->error || (status != 0 && sweep_interrupts()))
        return;
    if (sweep_record_write(runner->sweep, task->run, status, inputs, &runner->error))
        show_progress(runner, task->run);
}

/* Adds an option that names a file in the sweep's folder, unless the command names its own. What an earlier sweep left
 * there goes either way. */
static void add_output(GStrvBuilder *extra, const sweep_t *sweep, int run, const char *option, const char *suffix,
                       bool is_wanted)
{
    g_autofree char *path = sweep_run_path(sweep, sweep->real_folder, run, suffix),
                    *partial = report_partial_path(path);
    unlink(path);
    unlink(partial);
    if (is_wanted && !sweep_find_option(sweep->plan.options, option))
        g_strv_builder_addv(extra, (const char *[]){option, path, NULL});
}

/* The arguments of rmasim, for g_strfreev. */
static char **make_command(runner_t *runner, int run)
{
    const sweep_t *sweep = runner->sweep;
    g_autoptr(GStrvBuilder) extra = g_strv_builder_new();
    add_output(extra, sweep, run, "--json", "report.json", true);
    add_output(extra, sweep, run, "--html", "html", sweep->has_pages && run % sweep->plan.repeats == 0);
    g_autofree char *shares = sweep_sharing_start(runner->sharing, run);
    if (shares)
        g_strv_builder_add(extra, shares);
    g_auto(GStrv) words = g_strv_builder_end(extra);
    return sweep_plan_command(&sweep->plan, run, (const char *const *)words);
}

static void start(runner_t *runner, int run)
{
    const sweep_t *sweep = runner->sweep;
    g_autofree char *log = sweep_run_path(sweep, sweep->real_folder, run, "log");
    g_auto(GStrv) command = make_command(runner, run);
    guint words = g_strv_length(command);
    g_autofree char **argv = g_new0(char *, words + 2);
    argv[0] = (char *)runner->rmasim;
    memcpy(argv + 1, command, words * sizeof *argv);

    g_autoptr(task_t) task = g_new(task_t, 1);
    *task = (task_t){.runner = runner, .run = run, .own_files = sweep_run_path(sweep, sweep->real_folder, run, "")};
    task->child = sweep_child_start(argv, log, task->own_files, on_ended, task, &runner->error);
    if (task->child)
        g_queue_push_tail(&runner->running, g_steal_pointer(&task));
}

static bool start_next(runner_t *runner)
{
    GList *link = runner->waiting.head;
    while (link && sweep_sharing_holds_back(runner->sharing, GPOINTER_TO_INT(link->data)))
        link = link->next;
    if (!link)
        return false;
    start(runner, GPOINTER_TO_INT(link->data));
    g_queue_delete_link(&runner->waiting, link);
    return true;
}

static void stop(void *task, void *signal_number)
{
    sweep_child_signal(((task_t *)task)->child, GPOINTER_TO_INT(signal_number));
}

bool sweep_run_here(const sweep_t *sweep, const char *rmasim, const GArray *runs, sweep_sharing_t *sharing, int jobs,
                    GError **error)
{
    g_autofree char *directory = sweep_path_unescape(sweep->directory);
    if (!directory || chdir(directory) != 0)
        return refuse(error, "%s: %s", sweep->directory, g_strerror(directory ? errno : EINVAL));

    runner_t runner = {.sweep = sweep, .rmasim = rmasim, .sharing = sharing, .total = runs->len};
    for (guint i = 0; i < runs->len; i++)
        g_queue_push_tail(&runner.waiting, GINT_TO_POINTER(g_array_index(runs, int, i)));
    int stops = 0;
    sweep_interrupts_catch();
    for (;;) {
        int causes = sweep_interrupts() + (runner.error != NULL);
        if (causes > stops)
            g_queue_foreach(&runner.running, stop, GINT_TO_POINTER(stops ? SIGKILL : SIGTERM));
        stops = causes;
        if (!stops && runner.running.length < (guint)jobs && start_next(&runner))
            continue;
        if (!runner.running.length)
            break;
        g_main_context_iteration(NULL, TRUE);
    }
    g_queue_clear(&runner.waiting);
    bool finished = sweep_interrupts_release(runner.error ? NULL : error) && !runner.error;
    if (runner.error)
        g_propagate_error(error, runner.error);
    return finished;
}
