#include "sweep/run.h"

#include "base/output.h"
#include "sweep/interrupt.h"

#include <stdio.h>

/* Slurm's default MaxArraySize is 1001. A larger sweep gives each task several runs. */
enum { MAX_TASKS = 1000 };
enum { FIRST_PAUSE_MS = 500, LONGEST_PAUSE_MS = 30000 };

/* Returns what a Slurm command printed, for g_free. */
static char *call(char **argv, GError **error)
{
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint, &status, &cause))
        (void)refuse(error, "cannot run Slurm's %s: %s", argv[0], cause->message);
    else if (status != 0)
        (void)refuse(error, "%s failed: %s", argv[0], g_strdelimit(g_strstrip(complaint), "\n", ' '));
    else
        return g_strstrip(g_steal_pointer(&output));
    return NULL;
}

/* Calls `command --clusters=CLUSTER ARGUMENT...`, without that option for a job of the local cluster. */
static char *call_on_cluster(const sweep_t *sweep, const char *command, const char *const *arguments, GError **error)
{
    const char *semicolon = strchr(sweep->slurm_job, ';');
    g_autofree char *cluster = semicolon ? g_strconcat("--clusters=", semicolon + 1, NULL) : NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, (char *)command);
    if (cluster)
        g_ptr_array_add(argv, cluster);
    do
        g_ptr_array_add(argv, (char *)*arguments);
    while (*arguments++);
    return call((char **)argv->pdata, error);
}

static char *job_number(const sweep_t *sweep)
{
    return g_strndup(sweep->slurm_job, strcspn(sweep->slurm_job, ";"));
}

static bool write_script(const sweep_t *sweep, const char *path, const char *rmasim, const GArray *runs, guint tasks,
                         GError **error)
{
    g_autoptr(GString) script = g_string_new("#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n");
    for (guint task = 0; task < tasks; task++) {
        g_string_append_printf(script, "%u) set --", task);
        for (guint i = task; i < runs->len; i += tasks)
            g_string_append_printf(script, " %d", g_array_index(runs, int, i));
        g_string_append(script, " ;;\n");
    }
    g_autofree char *program = g_shell_quote(rmasim), *folder = g_shell_quote(sweep->real_folder);
    g_string_append_printf(script, "esac\nexec %s sweep --task %s \"$@\"\n", program, folder);
    return output_write(path, script, error);
}

bool sweep_slurm_submit(sweep_t *sweep, const char *rmasim, const GArray *runs, int jobs, char **options,
                        GError **error)
{
    guint tasks = MIN(runs->len, MAX_TASKS);
    g_autofree char *script = g_strconcat(sweep->real_folder, "slurm.sh", NULL);
    if (!write_script(sweep, script, rmasim, runs, tasks, error))
        return false;

    g_autoptr(GString) array = g_string_new(NULL), output = g_string_new(sweep->real_folder);
    g_string_printf(array, "--array=0-%u", tasks - 1);
    if (jobs)
        g_string_append_printf(array, "%%%d", jobs);
    g_string_replace(output, "%", "%%", 0);
    g_string_append(g_string_prepend(output, "--output="), "slurm-%a.log");
    /* The user's options override those before them. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "sbatch");
    g_strv_builder_add(builder, "--job-name=rmasim-sweep");
    g_strv_builder_add(builder, "--export=ALL");
    g_strv_builder_add(builder, output->str);
    for (char **option = options; option && *option; option++)
        g_strv_builder_add(builder, *option);
    g_strv_builder_add(builder, "--parsable");
    g_strv_builder_add(builder, array->str);
    g_strv_builder_add(builder, script);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *answer = call(argv, error);
    if (!answer)
        return false;

    /* A site's plugins may print lines of their own first. */
    const char *newline = strrchr(answer, '\n'), *job = newline ? newline + 1 : answer;
    if (!g_regex_match_simple("^[0-9]+(;[-.\\w]+)?$", job, G_REGEX_RAW, 0))
        return refuse(error, "sbatch gave no job number: \"%s\"", job);
    sweep->slurm_job = g_strdup(job);
    fprintf(stderr, "Submitted %u runs as the Slurm job array %s.\n", runs->len, job);
    return sweep_save(sweep, error);
}

/* Asking for the job by its number would be an error once Slurm has forgotten it. */
static bool ask_queue(const sweep_t *sweep, bool *queued_p, GError **error)
{
    static const char *const arguments[] = {"--me", "--all", "--noheader", "--format=%F", NULL};
    g_autofree char *number = job_number(sweep), *answer = call_on_cluster(sweep, "squeue", arguments, error);
    if (!answer)
        return false;
    g_auto(GStrv) numbers = g_strsplit(answer, "\n", -1);
    *queued_p = g_strv_contains((const char *const *)numbers, number);
    return true;
}

bool sweep_slurm_is_queued(const sweep_t *sweep)
{
    bool queued;
    return sweep->slurm_job && ask_queue(sweep, &queued, NULL) && queued;
}

static gboolean on_timeout(void *timer_p)
{
    *(guint *)timer_p = 0;
    return G_SOURCE_REMOVE;
}

bool sweep_slurm_wait(const sweep_t *sweep, GError **error)
{
    sweep_interrupts_catch();
    bool queued = true;
    for (guint pause = FIRST_PAUSE_MS; queued && !sweep_interrupts(); pause = MIN(pause * 5 / 4, LONGEST_PAUSE_MS)) {
        guint timer = g_timeout_add(pause, on_timeout, &timer);
        while (timer && !sweep_interrupts())
            g_main_context_iteration(NULL, TRUE);
        g_clear_handle_id(&timer, g_source_remove);
        /* The tasks go on while Slurm's controller is away. */
        g_autoptr(GError) cause = NULL;
        if (!ask_queue(sweep, &queued, &cause))
            fprintf(stderr, "rmasim: %s; trying again\n", cause->message);
    }
    if (queued) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *number = job_number(sweep);
        g_autofree char *answer = call_on_cluster(sweep, "scancel", (const char *[]){number, NULL}, &cause);
        if (cause)
            fprintf(stderr, "rmasim: the job array %s may still be running: %s\n", number, cause->message);
    }
    return sweep_interrupts_release(error);
}
