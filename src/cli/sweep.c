#include "cli/options.h"

#include "base/output.h"
#include "base/words.h"
#include "cli/repeats.h"
#include "report/fields.h"
#include "sweep/outputs.h"
#include "sweep/results.h"
#include "sweep/run.h"

#include <stdio.h>

typedef struct {
    sweep_t *sweep;
    GError *fault; /* of a --vary or --with */
    int repeats, jobs;
    gboolean weak, slurm, detach, measures_each, summaries;
    char *compared, *reuse, *folder, *csv, *json, *html, *gather, *task;
    char **sbatch, **arguments;
} request_t;

static void request_clear(request_t *request)
{
    g_clear_pointer(&request->sweep, sweep_free);
    g_clear_error(&request->fault);
    char *texts[] = {request->compared, request->reuse,  request->folder, request->csv,
                     request->html,     request->gather, request->task,   request->json};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(request->sbatch);
    g_strfreev(request->arguments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request_t, request_clear)

/* Finds a mistake in a value before hours have gone into the runs that come first. */
static bool check_value(const sweep_key_t *key, const char *value, GError **error)
{
    if (key->kind == SWEEP_SETTING) {
        profile_t profile;
        profile_init(&profile);
        return options_changes_platform(key->name) || profile_set(&profile, key->name, value, error);
    }
    g_autofree char *option = sweep_key_option(key, value);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_auto(options_t) options = {0};
    return options_parse(context, (char *[]){"run", option, NULL}, &options, error);
}

static gboolean on_vary(const char *option, const char *text, void *context, GError **unused G_GNUC_UNUSED)
{
    request_t *request = context;
    sweep_plan_t *plan = &request->sweep->plan;
    if (!request->fault && !sweep_plan_vary(plan, text, g_str_equal(option, "--with"), &request->fault))
        g_prefix_error(&request->fault, "%s %s: ", option, text);
    return TRUE;
}

static bool parse_options(request_t *request, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = cli_options(
        "sweep", "-- run|replay [OPTION...] ARGUMENT...",
        "Simulates every combination of the varied values, and compares the times.\n"
        "A KEY is np, ppn, platform, profile, hostfile, placement, seed, compute, background or background-hostfile,\n"
        "any key of --set, or a name of your own. In the command, {KEY} stands for its value, and {KEY...} for\n"
        "the words of its value. An output with {KEY} in its name is written for each run.\n"
        "Finished runs are kept, and the same command goes on where it stopped.",
        "  rmasim sweep --vary np=4,16,64 --vary profile=mpich,ideal --html counter.html -- run ./counter\n"
        "  rmasim sweep --vary np=4,16 --with size=100,400 --weak -- run ./solver {size}\n"
        "  rmasim sweep --vary net.latency-scale=1,2,4 --repeat 5 -j 2 -- replay --placement random halo.trace\n");
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"vary", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_vary,
         "Run with each value of KEY, in every combination with the other varied keys", "KEY=V1,V2,..."},
        {"with", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_vary,
         "Vary KEY in step with the preceding --vary, value by value", "KEY=V1,V2,..."},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &request->repeats,
         "Run each combination under N seeds, and give the mean and the spread", "N"},
        {"compare", 0, 0, text, &request->compared,
         "Give speed-ups over the first value of KEY; default: np, or else the last key", "KEY"},
        {"weak", 0, 0, G_OPTION_ARG_NONE, &request->weak,
         "Give speed-up and efficiency for weak scaling, where the work grows with the ranks", NULL},
        {"csv", 0, 0, text, &request->csv, "Write the results as CSV", "FILE"},
        {"json", 0, 0, text, &request->json, "Write the results as JSON, with the paths of each run's report", "FILE"},
        {"html", 0, 0, text, &request->html,
         "Write an HTML page with plots, which links to a page for each combination", "FILE"},
        {"summaries", 0, 0, G_OPTION_ARG_NONE, &request->summaries,
         "Print the summary of each combination before the table", NULL},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &request->jobs, "Number of runs at a time; default: 1, or all under --slurm",
         "N"},
        {"dir", 0, 0, text, &request->folder, "Folder in which to keep the runs; default: one in rmasim-sweeps", "DIR"},
        {"reuse", 0, 0, text, &request->reuse, "Which kept runs to use again: unchanged (default), none or all",
         "WHICH"},
        {"measure-each", 0, 0, G_OPTION_ARG_NONE, &request->measures_each,
         "Measure computation anew for each network and profile", NULL},
        {"slurm", 0, 0, G_OPTION_ARG_NONE, &request->slurm, "Submit the runs to Slurm as a job array", NULL},
        {"sbatch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->sbatch,
         "Pass an option to sbatch, as in --sbatch=--time=10", "OPTION"},
        {"detach", 0, 0, G_OPTION_ARG_NONE, &request->detach, "Submit the job array of --slurm, and do not wait for it",
         NULL},
        {"gather", 0, 0, text, &request->gather, "Run nothing, and give the results of the sweep that is kept in DIR",
         "DIR"},
        {"task", 0, G_OPTION_FLAG_HIDDEN, text, &request->task, "What a task of the job array runs", "DIR"},
        {0}};
    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, request, NULL));
    cli_add_entries(context, entries);

    /* GLib takes no value straight after a short option, as in make's -j8. */
    g_auto(GStrv) words = g_strdupv(argv);
    for (char **word = words; *word && !g_strv_contains((const char *[]){"--", "run", "replay", NULL}, *word); word++) {
        if (g_str_has_prefix(*word, "-j") && g_ascii_isdigit((*word)[2])) {
            g_autofree char *joined = *word;
            *word = g_strconcat("--jobs=", joined + 2, NULL);
        }
    }
    request->arguments = cli_parse(context, words, error);
    if (request->arguments && request->fault)
        g_propagate_error(error, g_steal_pointer(&request->fault));
    return !*error;
}

static bool set_command(sweep_plan_t *plan, char **command, GError **error)
{
    if (g_strcmp0(command[0], "run") != 0 && g_strcmp0(command[0], "replay") != 0)
        return refuse(error, "a sweep ends with `-- run ...` or `-- replay ...`; see `rmasim sweep --help`");
    int count = options_count(command);
    plan->options = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++)
        plan->options[i] = g_strdup(command[i]);
    plan->arguments = g_strdupv(command + count);
    return plan->arguments[0] || refuse(error, "the program or trace is missing after `%s`", command[0]);
}

static bool set_repeats(sweep_plan_t *plan, int repeats, GError **error)
{
    const char *seed = sweep_find_option(plan->options, "--seed");
    guint64 first = 1;
    if (repeats < 1 || repeats > SWEEP_MAX_RUNS)
        return refuse(error, "%d is not from 1 to %d", repeats, SWEEP_MAX_RUNS);
    if (seed && !g_ascii_string_to_unsigned(seed, 10, 0, G_MAXUINT32, &first, NULL))
        return refuse(error, "the first seed, \"%s\", is not a whole number", seed);
    return sweep_plan_repeat(plan, repeats, (guint32)first, error);
}

/* The sweep's own output is one for each run if its name has a {KEY}, as if the command had it. */
static void pass_to_runs(sweep_plan_t *plan, const char *option, char **path_p)
{
    if (!*path_p || !sweep_plan_is_named_in(plan, *path_p) || sweep_find_option(plan->options, option))
        return;
    guint count = g_strv_length(plan->options);
    plan->options = g_renew(char *, plan->options, count + 3);
    plan->options[count] = g_strdup(option);
    plan->options[count + 1] = g_steal_pointer(path_p);
    plan->options[count + 2] = NULL;
}

static bool make_plan(request_t *request, GError **error)
{
    sweep_plan_t *plan = &request->sweep->plan;
    plan->weak = request->weak;
    if (!set_command(plan, request->arguments, error))
        return false;
    if (request->repeats && !set_repeats(plan, request->repeats, error)) {
        g_prefix_error(error, "--repeat: ");
        return false;
    }
    pass_to_runs(plan, "--json", &request->json);
    pass_to_runs(plan, "--html", &request->html);
    const char *const outputs[] = {request->csv, request->json, request->html};
    if (!sweep_plan_finish(plan, request->compared, error) ||
        !sweep_outputs_check(plan, outputs, G_N_ELEMENTS(outputs), error))
        return false;
    for (const sweep_key_t *key = plan->keys; key < plan->keys + sweep_plan_point_keys(plan); key++) {
        for (char **value = key->values; *value; value++) {
            if (!check_value(key, *value, error)) {
                g_prefix_error(error, "%s=%s: ", key->name, *value);
                return false;
            }
        }
    }
    return true;
}

static bool check_options(const request_t *request, GError **error)
{
    if (request->arguments[0] && !options_check_repeats(request->arguments, error))
        return false;
    if (request->jobs < 0)
        return refuse(error, "-j: %d is negative: give the number of runs at once", request->jobs);
    if ((request->sbatch || request->detach) && !request->slurm)
        return refuse(error, "--sbatch and --detach need --slurm");
    return true;
}

static bool check_outputs(const request_t *request, GError **error)
{
    const char *const options[] = {"--csv", "--json", "--html"};
    const char *const paths[] = {request->csv, request->json, request->html};
    if (request->detach && (request->csv || request->json || request->html || request->summaries))
        return refuse(error, "--detach leaves no results yet: give --csv, --json and --html to --gather later");
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        for (size_t other = 0; other < i; other++)
            if (output_replaces(paths[other], paths[i]))
                return refuse(error, "%s and %s name the same file: give each its own", options[other], options[i]);
        for (char **word = request->arguments; *word; word++)
            if (g_file_test(*word, G_FILE_TEST_IS_REGULAR) && output_replaces(paths[i], *word))
                return refuse(error,
                              "%s is in the command, so it cannot be an output of the sweep too: choose another name",
                              *word);
        if (paths[i] && !output_check(paths[i], error))
            return false;
    }
    return !request->html || page_check(request->html, error);
}

/* These are what pass_to_runs has left. */
static void warn_of_keys(const request_t *request)
{
    const char *const paths[] = {request->csv, request->json, request->html};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && sweep_plan_is_named_in(&request->sweep->plan, paths[i]))
            fprintf(stderr, "rmasim: warning: %s is one file for the whole sweep, so the braces stay in its name\n",
                    paths[i]);
}

static bool take_folder(sweep_t *sweep, const char *folder, GError **error)
{
    if (!sweep_begin(sweep, folder, error))
        return false;
    g_autoptr(sweep_t) earlier = sweep_open(sweep->folder, NULL);
    return !earlier || !sweep_slurm_is_queued(earlier) ||
           refuse(error, "the Slurm job array %s is still at work in %s: wait for it or cancel it, or give --dir",
                  earlier->slurm_job, sweep->folder);
}

static bool carry_out(request_t *request, GError **error)
{
    sweep_t *sweep = request->sweep;
    int reuse;
    if (!make_plan(request, error) || !check_outputs(request, error) ||
        !options_parse_word("--reuse", request->reuse, "unchanged, none, all", &reuse, error) ||
        !take_folder(sweep, request->folder, error))
        return false;
    warn_of_keys(request);
    sweep->shares = !request->measures_each;
    sweep->has_pages = request->html && sweep->plan.runs / sweep->plan.repeats <= SWEEP_MOST_PAGES;
    g_autoptr(GArray) pending = sweep_find_pending(sweep, reuse);
    g_autofree char *rmasim = installation_program();
    if (!sweep_save(sweep, error))
        return false;
    if (pending->len == 0)
        return true;
    if (request->slurm)
        return sweep_slurm_submit(sweep, rmasim, pending, request->jobs, request->sbatch, error) &&
               (request->detach || sweep_slurm_wait(sweep, error));
    fprintf(stderr, "Keeping the runs in %s.\n", sweep->folder);
    g_autoptr(sweep_sharing_t) sharing = sweep->shares ? sweep_sharing_new(sweep, pending) : NULL;
    return sweep_run_here(sweep, rmasim, pending, sharing, MAX(1, request->jobs), error);
}

static bool open_stored(request_t *request, const char *folder, GError **error)
{
    if (request->sweep->plan.key_count || request->repeats || request->slurm || request->folder || request->reuse ||
        (request->gather && request->arguments[0]))
        return refuse(error, "--gather takes only --csv, --json, --html, --summaries, --compare and --weak");
    sweep_free(request->sweep);
    request->sweep = sweep_open(folder, error);
    if (!request->sweep)
        return false;
    warn_of_keys(request);
    request->sweep->plan.weak |= request->weak;
    return !request->compared || sweep_plan_finish(&request->sweep->plan, request->compared, error);
}

/* The arguments are the numbers of the runs. */
static bool run_task(request_t *request, GError **error)
{
    if (!open_stored(request, request->task, error))
        return false;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int));
    for (char **word = request->arguments; *word; word++) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(*word, 10, 0, request->sweep->plan.runs - 1, &number, error))
            return false;
        g_array_append_vals(runs, &(int){(int)number}, 1);
    }
    g_autofree char *rmasim = installation_program();
    return sweep_run_here(request->sweep, rmasim, runs, NULL, 1, error);
}

/* The page comes first, since the JSON names the pages that it makes. One file that fails does not cost the others. */
static void write_files(const request_t *request, const sweep_results_t *results, GError **error)
{
    if (request->html)
        sweep_results_write_page(results, request->html, error);
    g_autoptr(GString) csv = request->csv ? sweep_results_csv(results) : NULL;
    if (csv)
        output_write(request->csv, csv, *error ? NULL : error);
    g_autoptr(json_t) json = request->json ? sweep_results_json(results) : NULL;
    if (json)
        fields_write(request->json, json, *error ? NULL : error);
}

static void print_results(const request_t *request, const sweep_results_t *results, GError **error)
{
    /* CSV or JSON on the standard output is for another program to read. */
    if (g_strcmp0(request->csv, "/dev/stdout") == 0 || g_strcmp0(request->json, "/dev/stdout") == 0)
        return;
    g_autoptr(GString) text = request->summaries ? sweep_results_summaries(results) : g_string_new(NULL);
    g_autoptr(GString) table = sweep_results_table(results);
    output_write("/dev/stdout", g_string_append(text, table->str), *error ? NULL : error);
}

/* The files come first, so that a closed pipe does not cost them. Results without a number replace no file. */
static int present(const request_t *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sweep_results_t) results = sweep_results_gather(request->sweep, &error);
    if (!results)
        return cli_fail(error);
    if (results->has_numbers) {
        write_files(request, results, &error);
        print_results(request, results, &error);
    }
    for (guint i = 0; i < results->notes->len; i++)
        fprintf(stderr, "rmasim: %s\n", (char *)results->notes->pdata[i]);
    return error ? cli_fail(error) : results->status;
}

int cli_sweep(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(request_t) request = {.sweep = sweep_new()};
    if (!parse_options(&request, argv, &error) || !check_options(&request, &error))
        return cli_fail(error);
    /* A varied value follows the command's own, and replaces it. */
    g_setenv(REPEATS_VARIABLE, "1", TRUE);
    if (request.task)
        return run_task(&request, &error) ? EXIT_SUCCESS : cli_fail(error);
    if (!(request.gather ? check_outputs(&request, &error) && open_stored(&request, request.gather, &error)
                         : carry_out(&request, &error)))
        return cli_fail(error);
    if (!request.detach)
        return present(&request);
    g_autofree char *folder = words_quote((char *[]){request.sweep->folder, NULL});
    fprintf(stderr, "For the results, run: rmasim sweep --gather %s\n", folder);
    return EXIT_SUCCESS;
}
