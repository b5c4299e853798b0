#include "sweep/results.h"

#include "analysis/uncertainty.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A note that many runs share is given once. */
typedef struct {
    char *text;
    int first_run, runs;
    bool is_failure;
} note_t;

typedef struct {
    const sweep_t *sweep;
    sweep_results_t *results;
    GHashTable *notes_by_text;
    GPtrArray *notes; /* of note_t, in the order of the runs */
    json_t *inputs;   /* as the first run to read each found it */
    char *changed_input;
    int unfinished;
} gatherer_t;

static void add_note(gatherer_t *gatherer, const char *text, int run, bool is_failure)
{
    note_t *note = g_hash_table_lookup(gatherer->notes_by_text, text);
    if (!note) {
        note = g_new(note_t, 1);
        *note = (note_t){.text = g_strdup(text), .first_run = run, .is_failure = is_failure};
        g_hash_table_insert(gatherer->notes_by_text, note->text, note);
        g_ptr_array_add(gatherer->notes, note);
    }
    note->runs++;
}

static void compare_inputs(gatherer_t *gatherer, json_t *inputs)
{
    const char *path;
    json_t *stamp;
    json_object_foreach(inputs, path, stamp)
    {
        json_t *earlier = json_object_get(gatherer->inputs, path);
        if (!earlier)
            json_object_set(gatherer->inputs, path, stamp);
        else if (!gatherer->changed_input && !json_equal(earlier, stamp))
            gatherer->changed_input = g_strdup(path);
    }
}

static void add_success(gatherer_t *gatherer, sweep_row_t *row, int run, const sweep_record_t *record)
{
    row->ranks = record->ranks;
    row->uncertainty += (record->uncertainty - row->uncertainty) / row->succeeded;
    row->own_uncertainty += (record->own_uncertainty - row->own_uncertainty) / row->succeeded;
    if (row->succeeded == 1) {
        row->shown_run = run;
        row->computation = g_quark_from_string(record->computation);
    }
    gatherer->results->has_uncertainty |= record->uncertainty > 0;
    for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
        row->waits[wait] += json_number_value(json_object_get(record->waits, wait_name(wait)));
    for (size_t i = 0; i < json_array_size(record->caveats); i++)
        if (json_is_string(json_array_get(record->caveats, i)))
            add_note(gatherer, json_string_value(json_array_get(record->caveats, i)), run, false);
    compare_inputs(gatherer, record->inputs);
    gatherer->results->has_numbers = true;
}

static bool gather_row(gatherer_t *gatherer, sweep_row_t *row, GError **error)
{
    sweep_results_t *results = gatherer->results;
    g_autofree double *times = g_new(double, results->plan->repeats);
    for (int run = row->run; run < row->run + results->plan->repeats; run++) {
        g_auto(sweep_record_t) record = {0};
        if (!sweep_record_read(gatherer->sweep, run, &record, error))
            return false;
        if (!record.json) {
            gatherer->unfinished++;
        } else if (record.status) {
            row->failed++;
            results->status = results->status ? results->status : record.status;
            add_note(gatherer, record.message, run, true);
        } else {
            times[row->succeeded++] = record.seconds;
            add_success(gatherer, row, run, &record);
        }
    }
    row->seconds = row->least = row->most = NAN;
    if (row->succeeded) {
        row->seconds = gsl_stats_mean(times, 1, row->succeeded);
        gsl_stats_minmax(&row->least, &row->most, times, 1, row->succeeded);
    }
    row->deviation = row->succeeded > 1 ? gsl_stats_sd(times, 1, row->succeeded) : NAN;
    for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
        row->waits[wait] = row->succeeded ? row->waits[wait] / row->succeeded : NAN;
    return true;
}

static double uncertainty_against(const sweep_row_t *row, const sweep_row_t *other)
{
    bool shares = row->computation && row->computation == other->computation;
    return uncertainty_between(row->uncertainty, shares ? row->own_uncertainty : row->uncertainty, other->uncertainty,
                               shares ? other->own_uncertainty : other->uncertainty);
}

/* The row's baseline comes no later than the row. */
static void compare_row(sweep_results_t *results, sweep_row_t *row)
{
    const sweep_plan_t *plan = results->plan;
    row->speedup = row->efficiency = NAN;
    if (!plan->compared)
        return;
    int base_run = row->run - sweep_key_position(plan->compared, row->run) * plan->compared->stride;
    const sweep_row_t *base = &results->rows[base_run / plan->repeats];
    if (!(base->seconds > 0 && row->seconds > 0))
        return;
    double growth = (double)row->ranks / base->ranks;
    row->speedup = base->seconds / row->seconds * (plan->weak ? growth : 1);
    row->efficiency = row->speedup / growth;
    results->scales = results->scales || row->ranks != base->ranks;
    if (row == base || isnan(row->uncertainty + base->uncertainty))
        return;
    row->is_judged = true;
    row->is_insignificant = fabs(row->speedup - 1) * row->seconds <= uncertainty_against(row, base) &&
                            row->uncertainty + base->uncertainty > 0;
    results->has_insignificant |= row->is_insignificant;
    results->shares |= row->computation && row->computation == base->computation;
}

static char *word_note(const sweep_t *sweep, const note_t *note)
{
    g_autofree char *point = sweep_plan_describe(&sweep->plan, note->first_run);
    g_autofree char *log = sweep_run_path(sweep, sweep->folder, note->first_run, "log");
    g_autofree char *runs = note->runs == sweep->plan.runs && note->runs > 1 ? g_strdup("Every run")
                            : note->runs > 1 ? g_strdup_printf("%s and %d more", point, note->runs - 1)
                                             : g_strdup(point);
    return note->is_failure ? g_strdup_printf("%s failed: %s (see %s)", runs, note->text, log)
                            : g_strdup_printf("%s: %s", runs, note->text);
}

static void word_notes(const gatherer_t *gatherer)
{
    GPtrArray *notes = gatherer->results->notes;
    for (guint i = 0; i < gatherer->notes->len; i++)
        g_ptr_array_add(notes, word_note(gatherer->sweep, gatherer->notes->pdata[i]));
    if (gatherer->changed_input)
        g_ptr_array_add(notes, g_strdup_printf("The runs did not all read the same %s: it changed between them.",
                                               gatherer->changed_input));
    if (gatherer->unfinished)
        g_ptr_array_add(
            notes, g_strdup_printf(
                       "%d of %d runs have not finished.%s", gatherer->unfinished, gatherer->sweep->plan.runs,
                       gatherer->sweep->slurm_job ? " What Slurm said of them is in the sweep's folder, in slurm-*.log."
                                                  : ""));
}

sweep_results_t *sweep_results_gather(const sweep_t *sweep, GError **error)
{
    g_autoptr(sweep_results_t) results = g_new0(sweep_results_t, 1);
    results->sweep = sweep;
    results->plan = &sweep->plan;
    results->row_count = sweep->plan.runs / sweep->plan.repeats;
    results->rows = g_new0(sweep_row_t, results->row_count);
    results->notes = g_ptr_array_new_with_free_func(g_free);

    g_autoptr(GHashTable) notes_by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    g_autoptr(json_t) inputs = json_object();
    gatherer_t gatherer = {sweep, results, notes_by_text, notes, inputs, NULL, 0};
    bool gathered = true;
    for (int i = 0; gathered && i < results->row_count; i++) {
        results->rows[i].run = results->rows[i].shown_run = i * sweep->plan.repeats;
        gathered = gather_row(&gatherer, &results->rows[i], error);
        compare_row(results, &results->rows[i]);
    }
    word_notes(&gatherer);
    g_free(gatherer.changed_input);
    for (int i = 0; !results->scales && i < results->row_count; i++)
        results->rows[i].efficiency = NAN;
    if (!results->status && gatherer.unfinished)
        results->status = EXIT_FAILURE;
    return gathered ? g_steal_pointer(&results) : NULL;
}

void sweep_results_free(sweep_results_t *results)
{
    g_free(results->rows);
    g_ptr_array_unref(results->notes);
    g_free(results);
}

const char *sweep_row_status(const sweep_results_t *results, const sweep_row_t *row)
{
    if (row->failed)
        return "failed";
    return row->succeeded == results->plan->repeats ? "ok" : "unfinished";
}

wait_t sweep_row_largest_wait(const sweep_row_t *row)
{
    wait_t largest = 0;
    for (wait_t wait = 0; wait < WAIT_COUNT; wait++)
        if (row->waits[wait] > row->waits[largest])
            largest = wait;
    return largest;
}

char *sweep_results_explain(const sweep_results_t *results)
{
    const sweep_plan_t *plan = results->plan;
    if (!plan->compared)
        return NULL;
    const char *work = plan->weak ? ", for work that grows with the ranks" : ", for the same total work (see --weak)";
    return g_strdup_printf(
        "%s over %s=%s%s.%s%s", results->scales ? "Speed-up and efficiency are" : "Speed-up is", plan->compared->name,
        plan->compared->values[0], results->scales ? work : "",
        results->shares ? " Computation was measured once, and reused as far as the runs went the same way." : "",
        results->has_insignificant ? " A ~ marks a difference that is not significant: it lies within the uncertainty."
                                   : "");
}
