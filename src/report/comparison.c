#include "report/comparison.h"

#include "analysis/uncertainty.h"
#include "base/words.h"
#include "report/costs.h"
#include "report/site_pairs.h"

#include <math.h>

enum { COMPARISON_FORMAT = 1 };

/* Sums of the same times in another order differ by this share. */
static const double ROUNDING = 1e-12;

typedef struct {
    json_t *of[2];
    double ranks[2]; /* that the times are summed over */
    double doubt;    /* how much of a difference noise can explain, or NAN */
} runs_t;

static const char *const run_names[] = {"A", "B"};

static bool differ(double a, double b)
{
    return fabs(b - a) > ROUNDING * MAX(fabs(a), fabs(b));
}

/* Neither a trace nor an early release tells how noisy the computation was. */
static double doubt_of(const json_t *document)
{
    if (field(document, "uncertainty_seconds"))
        return field_number(document, "uncertainty_seconds");
    return g_str_equal(field_text(document, "compute"), "none") ? 0 : NAN;
}

static double doubt_between(const json_t *a, const json_t *b)
{
    if (field_is_true(a, "replayed") && field_is_true(b, "replayed") &&
        !differ(field_number(a, "time.computation"), field_number(b, "time.computation")))
        return 0;
    /* A file's name says nothing: it may have been written anew between the runs. */
    bool shares = json_equal(field(a, "measurement.digest"), field(b, "measurement.digest"));
    const char *own = "measurement.own_uncertainty_seconds";
    return uncertainty_between(doubt_of(a), shares ? field_number(a, own) : doubt_of(a), doubt_of(b),
                               shares ? field_number(b, own) : doubt_of(b));
}

static json_t *judge(const runs_t *runs, double a, double b)
{
    if (!differ(a, b))
        return json_false();
    return isnan(runs->doubt) ? json_null() : json_boolean(fabs(b - a) > runs->doubt);
}

static json_t *change_of(const runs_t *runs, const char *name, double a, double b)
{
    return json_pack("{ss? sf sf sf so}", "name", name, "a_seconds", a, "b_seconds", b, "change_seconds",
                     differ(a, b) ? b - a : 0, "significant", judge(runs, a, b));
}

static int compare_changes(const void *left, const void *right)
{
    double a = fabs(json_real_value(json_object_get(*(json_t *const *)left, "change_seconds")));
    double b = fabs(json_real_value(json_object_get(*(json_t *const *)right, "change_seconds")));
    return (a < b) - (a > b);
}

/* Takes the changes, and returns those of which a run has any time, the largest first. */
static json_t *list_changes(GPtrArray *changes)
{
    json_t *array = json_array();
    g_ptr_array_sort(changes, compare_changes);
    for (guint i = 0; i < changes->len; i++) {
        if (field_number(changes->pdata[i], "a_seconds") > 0 || field_number(changes->pdata[i], "b_seconds") > 0)
            json_array_append(array, changes->pdata[i]);
        json_decref(changes->pdata[i]);
    }
    g_ptr_array_unref(changes);
    return array;
}

static json_t *list_parts(const runs_t *runs)
{
    GPtrArray *changes = g_ptr_array_new();
    for (int part = 0; part < PART_COUNT; part++)
        g_ptr_array_add(changes, change_of(runs, part_name(part), field_part(runs->of[0], part) / runs->ranks[0],
                                           field_part(runs->of[1], part) / runs->ranks[1]));
    return list_changes(changes);
}

static json_t *list_critical_parts(const runs_t *runs)
{
    json_t *a = field(runs->of[0], "critical_path.parts"), *b = field(runs->of[1], "critical_path.parts"), *seconds;
    if (!a || !b)
        return json_null();
    g_autoptr(json_t) either = json_copy(a);
    json_object_update(either, b);
    GPtrArray *changes = g_ptr_array_new();
    const char *name;
    json_object_foreach(either, name, seconds)
    {
        g_ptr_array_add(changes, change_of(runs, name, field_number(a, name), field_number(b, name)));
    }
    return list_changes(changes);
}

static json_t *known_text(const char *text)
{
    return text && *text ? json_string(text) : json_null();
}

/* Of the parts from `first` up to `end`. It names the one that changed most, or else the largest. */
static json_t *site_change(const runs_t *runs, const site_pair_t *pair, int first, int end)
{
    double sums[2] = {0}, largest = 0;
    int main_part = first;
    for (int part = first; part < end; part++) {
        double a = pair->of[0].seconds[part] / runs->ranks[0], b = pair->of[1].seconds[part] / runs->ranks[1];
        double weight = fabs(b - a) + ROUNDING * a;
        sums[0] += a;
        sums[1] += b;
        main_part = weight > largest ? part : main_part;
        largest = MAX(largest, weight);
    }
    const line_t *a = &pair->of[0], *b = &pair->of[1], *either = b->call ? b : a;
    json_t *change = change_of(runs, *either->call ? either->call : NULL, sums[0], sums[1]);
    g_autoptr(json_t) more =
        json_pack("{ss so so so so? so?}", "part", part_name(main_part), "function", known_text(either->function),
                  "a_source", known_text(a->source), "b_source", known_text(b->source), "a_count",
                  a->call ? json_integer((json_int_t)MIN(a->count, 0x1p62)) : NULL, "b_count",
                  b->call ? json_integer((json_int_t)MIN(b->count, 0x1p62)) : NULL);
    json_object_update(change, more);
    return change;
}

static json_t *list_sites(const runs_t *runs)
{
    g_autoptr(GArray) pairs = site_pairs_find(field(runs->of[0], "sites"), field(runs->of[1], "sites"));
    GPtrArray *changes = g_ptr_array_new();
    for (guint i = 0; i < pairs->len; i++) {
        const site_pair_t *pair = &g_array_index(pairs, site_pair_t, i);
        g_ptr_array_add(changes, site_change(runs, pair, PART_SOFTWARE, PART_COUNT));
        g_ptr_array_add(changes, site_change(runs, pair, PART_COMPUTATION, PART_SOFTWARE));
    }
    return list_changes(changes);
}

/* For g_free. */
static char *spell(const json_t *document, const char *path)
{
    g_auto(GStrv) words = field_texts(document, path);
    if (json_is_number(field(document, path)))
        return g_strdup_printf("%.0f", field_number(document, path));
    return *words ? words_quote(words) : g_strdup(field_text(document, path));
}

static void add_difference(json_t *array, const char *name, const char *a, const char *b)
{
    if (g_strcmp0(a, b) != 0)
        json_array_append_new(array, json_pack("{ss so so}", "name", name, "a", known_text(a), "b", known_text(b)));
}

static void add_differences(json_t *array, const runs_t *runs, const char *const *paths)
{
    for (; *paths; paths++) {
        g_autofree char *a = spell(runs->of[0], *paths), *b = spell(runs->of[1], *paths);
        const char *dot = strchr(*paths, '.');
        add_difference(array, dot ? dot + 1 : *paths, a, b);
    }
}

/* Early releases did not save it. */
static bool knows_placement(const runs_t *runs)
{
    return field(runs->of[0], "placement") && field(runs->of[1], "placement");
}

static json_t *list_setup(const runs_t *runs)
{
    json_t *array = json_array(), *value;
    add_differences(array, runs,
                    (const char *const[]){"command", "ranks", "hosts", "platform", "profile", "settings", "compute",
                                          "measurement.factors", "background", "version", NULL});
    if (knows_placement(runs))
        add_differences(array, runs, (const char *const[]){"placement", "ppn", "hostfile", "seed", NULL});
    const char *key;
    json_object_foreach(field(runs->of[0], "profile_values"), key, value)
    {
        const json_t *other = json_object_get(field(runs->of[1], "profile_values"), key);
        if (other)
            add_difference(array, key, json_string_value(value), json_string_value(other));
    }
    return array;
}

static double sum_operations(const json_t *document, const char *name)
{
    double sum = 0;
    for (const operation_name_t *named = tally_operation_names; named->name; named++)
        sum += field_number(field(field(document, "operations"), named->name), name);
    return sum;
}

static json_t *describe_run(compared_t run)
{
    const json_t *document = run.document;
    return json_pack("{so sO sO sO so? sf sf sO sO}", "file", page_text(run.path), "command",
                     field(document, "command"), "ranks", field(document, "ranks"), "simulated_seconds",
                     field(document, "simulated_seconds"), "uncertainty_seconds", json_real(doubt_of(document)),
                     "operations", sum_operations(document, "count"), "operation_bytes",
                     sum_operations(document, "bytes"), "messages", field(document, "network.messages"),
                     "message_bytes", field(document, "network.bytes"));
}

static void add_caveats(json_t *notes, const runs_t *runs, int run)
{
    g_auto(GStrv) own = field_texts(runs->of[run], "caveats"), others = field_texts(runs->of[!run], "caveats");
    for (char **caveat = own; *caveat; caveat++) {
        bool is_common = g_strv_contains((const char *const *)others, *caveat);
        if (!is_common || run == 0)
            json_array_append_new(notes, json_sprintf("%s: %s", is_common ? "Both" : run_names[run], *caveat));
    }
}

static void add_scope(json_t *notes, const runs_t *runs)
{
    const json_t *a = runs->of[0], *b = runs->of[1];
    if (field(a, "region") && field(b, "region") && runs->ranks[0] != runs->ranks[1] &&
        field_number(a, "ranks") == field_number(b, "ranks"))
        json_array_append_new(notes, json_sprintf("The region that MPI_Pcontrol marks covers %.0f of the ranks in A "
                                                  "and %.0f in B, and the parts and sites are means over those.",
                                                  runs->ranks[0], runs->ranks[1]));
    if (knows_placement(runs) && field_number(a, "seed") != field_number(b, "seed"))
        json_array_append_new(notes,
                              json_string("The seeds differ. With a random placement or a noisy platform, that alone "
                                          "changes the time, and `rmasim sweep --repeat` shows by how much."));
}

static json_t *list_notes(const runs_t *runs)
{
    json_t *notes = json_array();
    add_scope(notes, runs);
    for (int run = 0; run < 2; run++) {
        if (field(runs->of[run], "region") && !field(runs->of[!run], "region"))
            json_array_append_new(notes, json_sprintf("Only %s is limited to a region that MPI_Pcontrol marks, so the "
                                                      "times do not cover the same.",
                                                      run_names[run]));
        if (json_array_size(field(runs->of[run], "races")))
            json_array_append_new(notes, json_sprintf("%s has races, which `rmasim report` lists.", run_names[run]));
        if (g_str_equal(field_text(runs->of[run], "compute"), "none") &&
            !g_str_equal(field_text(runs->of[!run], "compute"), "none"))
            json_array_append_new(notes, json_sprintf("Only %s leaves out measured computation.", run_names[run]));
    }
    add_caveats(notes, runs, 0);
    add_caveats(notes, runs, 1);
    return notes;
}

static json_t *word_verdict(double a, double b)
{
    unit_text_t time_of_a = units_format(a, UNIT_TIME), time_of_b = units_format(b, UNIT_TIME);
    if (!differ(a, b))
        return json_sprintf("B takes the same time as A: %s.", time_of_a.text);
    if (a == 0)
        return json_sprintf("B takes %s, and A no time.", time_of_b.text);
    return json_sprintf("B takes %s %s time than A: %s against %s.", costs_percent(fabs(b / a - 1)).text,
                        b > a ? "more" : "less", time_of_b.text, time_of_a.text);
}

static json_t *word_significance(const runs_t *runs, double a, double b)
{
    if (!differ(a, b))
        return json_null();
    if (isnan(runs->doubt))
        return json_string("It is not known whether that is significant: a run does not tell how noisy its computation "
                           "was.");
    if (runs->doubt == 0)
        return json_string("That is significant: no noise of measurement separates the two runs.");
    return json_sprintf("That is %s: the difference is %s, and noise in measuring computation can explain %s.",
                        fabs(b - a) > runs->doubt ? "significant" : "not significant",
                        units_format(fabs(b - a), UNIT_TIME).text, units_format(runs->doubt, UNIT_TIME).text);
}

json_t *comparison_make(compared_t a, compared_t b, double limit)
{
    runs_t runs = {{a.document, b.document}, {0}, doubt_between(a.document, b.document)};
    for (int run = 0; run < 2; run++)
        runs.ranks[run] = field_counted_ranks(runs.of[run]);
    double before = field_number(a.document, "simulated_seconds"),
           after = field_number(b.document, "simulated_seconds");
    double allowed = before * (1 + limit);
    /* json_real gives NULL for what is not finite, and "o?" turns that into null. */
    return json_pack(
        "{si so so so? so? so so? sb so so so so so so so}", "format", COMPARISON_FORMAT, "a", describe_run(a), "b",
        describe_run(b), "change", json_real(differ(before, after) ? after / before - 1 : 0), "uncertainty_seconds",
        json_real(runs.doubt), "significant", judge(&runs, before, after), "fail_above", json_real(limit), "fails",
        after > allowed && differ(allowed, after), "verdict", word_verdict(before, after), "significance",
        word_significance(&runs, before, after), "notes", list_notes(&runs), "setup", list_setup(&runs), "parts",
        list_parts(&runs), "critical_parts", list_critical_parts(&runs), "sites", list_sites(&runs));
}
