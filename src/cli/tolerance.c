#include "sweep/tolerance.h"
#include "base/output.h"
#include "cli/options.h"
#include "cli/reruns.h"
#include "report/costs.h"
#include "report/summary.h"

enum { USUAL_PERCENT = 5 };

typedef struct {
    const char *name, *key;
    bool is_inverse; /* less of it is worse */
    unit_kind_t unit;
} link_quantity_t;

static const link_quantity_t quantities[] = {{"latency", "net.latency-scale", false, UNIT_TIME},
                                             {"bandwidth", "net.bandwidth-scale", true, UNIT_BANDWIDTH}};

typedef struct {
    reruns_t *reruns;
    json_t *base; /* the report of the command as it was given */
    const link_quantity_t *quantity;
} study_t;

static double scale_for(const link_quantity_t *quantity, double factor)
{
    return quantity->is_inverse ? 1 / factor : factor;
}

static double own_scale(const study_t *study)
{
    json_t *values = field(study->base, "profile_values");
    return g_ascii_strtod(json_string_value(json_object_get(values, study->quantity->key)), NULL);
}

/* KEY=VALUE, on top of the scale that the command has. For g_free. */
static char *setting_for(const study_t *study, double factor)
{
    double scale = own_scale(study) * scale_for(study->quantity, factor);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(study->quantity->key, "=", g_ascii_formatd(number, sizeof number, "%.6g", scale), NULL);
}

static bool measure(void *context, double factor, double *slowdown_p, GError **error)
{
    const study_t *study = context;
    g_autofree char *setting = setting_for(study, factor);
    g_autoptr(json_t) report = reruns_make(study->reruns, setting, error);
    if (!report) {
        g_prefix_error(error, "with --set %s: ", setting);
        return false;
    }
    *slowdown_p = field_number(report, "simulated_seconds") / field_number(study->base, "simulated_seconds") - 1;
    return true;
}

static void describe(GString *text, const study_t *study, const tolerance_t *found)
{
    const link_quantity_t *quantity = study->quantity;
    double scale = scale_for(quantity, found->factor);
    g_string_append_printf(text, "  %-10s ", quantity->name);
    if (!found->is_bounded) {
        g_string_append_printf(text, "%s: %s times the links' %s takes %s longer.\n",
                               found->slowdown <= USUAL_PERCENT / 100.0 ? "hardly matters" : "has no limit in reach",
                               units_format(scale, UNIT_NONE).text, quantity->name,
                               costs_percent(MAX(found->slowdown, 0)).text);
        return;
    }
    g_autofree char *setting = setting_for(study, found->factor);
    g_string_append_printf(text, "may %s to %s times its value, as with --set %s.\n",
                           quantity->is_inverse ? "fall" : "rise", units_format(scale, UNIT_NONE).text, setting);
    double own = field_number(json_array_get(field(study->base, "links"), 0), quantity->name);
    if (own > 0)
        g_string_append_printf(text, "  %-10s The busiest link would have %s in place of %s.\n", "",
                               units_format(own * scale, quantity->unit).text, units_format(own, quantity->unit).text);
}

static bool study_quantity(const study_t *study, double limit, GString *text, json_t *result, GError **error)
{
    const char *name = study->quantity->name;
    if (own_scale(study) == 0)
        return refuse(error, "with %s=0, no multiple of the %s differs from it", study->quantity->key, name);
    tolerance_t found;
    double slope = ABS(field_number(field(study->base, "sensitivity"), name));
    if (!tolerance_find(measure, (void *)study, limit, slope, &found, error))
        return false;
    describe(text, study, &found);
    if (found.is_erratic)
        g_string_append_printf(text, "  %-10s This is rough: the time does not follow the %s steadily.\n", "", name);
    json_object_set_new(result, name,
                        json_pack("{sf sf sb sb si}", "scale", scale_for(study->quantity, found.factor), "slowdown",
                                  found.slowdown, "bounded", found.is_bounded, "erratic", found.is_erratic, "runs",
                                  found.runs));
    return true;
}

static void add_caveats(GString *text, json_t *result, const json_t *base, double limit)
{
    json_t *caveats = json_deep_copy(field(base, "caveats"));
    if (field_number(base, "measurement.own_uncertainty_seconds") > limit / 2 * field_number(base, "simulated_seconds"))
        json_array_append_new(caveats, json_string("The runs differ by this machine's noise about as much as by that "
                                                   "slowdown. Try --compute none, or replay a trace."));
    for (size_t i = 0; i < json_array_size(caveats); i++)
        summary_add_line(text, "  Note       %s", json_string_value(json_array_get(caveats, i)));
    json_object_set_new(result, "caveats", caveats);
}

static bool parse_slowdown(const char *text, double *limit_p, GError **error)
{
    char *rest = NULL;
    *limit_p = (text ? g_ascii_strtod(text, &rest) : USUAL_PERCENT) / 100;
    return !text || (*limit_p >= 1e-4 && *limit_p <= 1e3 && (g_str_equal(rest, "%") || g_str_equal(rest, " %"))) ||
           refuse(error, "--slowdown: \"%s\" is not a percentage from 0.01%% to 100000%%, such as 5%%", text);
}

static bool find_tolerances(char **command, const char *slowdown, const char *only, const char *path, GError **error)
{
    double limit;
    int chosen;
    if (!parse_slowdown(slowdown, &limit, error) ||
        !options_parse_word("--of", only, "latency, bandwidth", &chosen, error))
        return false;
    if (g_strcmp0(command[0], "run") != 0 && g_strcmp0(command[0], "replay") != 0)
        return refuse(error, "tolerance ends with `-- run ...` or `-- replay ...`; see `rmasim tolerance --help`");
    for (char **word = command; *word; word++)
        if (output_replaces(path, *word) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return refuse(error, "%s is in the command, so it cannot be the output too: choose another name", *word);
    g_autoptr(reruns_t) reruns = !path || output_check(path, error) ? reruns_new(command, error) : NULL;
    g_autoptr(json_t) base = reruns ? reruns_make(reruns, NULL, error) : NULL;
    if (!base)
        return false;
    double seconds = field_number(base, "simulated_seconds");
    if (seconds <= 0)
        return refuse(error, "the run takes no time, so nothing can slow it by a percentage");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The predicted time is %s. For at most %s %% more, which is %s:\n",
                    units_format(seconds, UNIT_TIME).text, units_format(100 * limit, UNIT_NONE).text,
                    units_format(seconds * (1 + limit), UNIT_TIME).text);
    g_autoptr(json_t) result = json_pack("{sf sf}", "simulated_seconds", seconds, "slowdown", limit);
    for (int i = 0; i < (int)G_N_ELEMENTS(quantities); i++)
        if ((!only || i == chosen) &&
            !study_quantity(&(study_t){reruns, base, &quantities[i]}, limit, text, result, error))
            return false;
    add_caveats(text, result, base, limit);
    return (!path || fields_write(path, result, error)) &&
           (g_strcmp0(path, "/dev/stdout") == 0 || output_write("/dev/stdout", text, error));
}

int cli_tolerance(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *slowdown = NULL, *only = NULL, *path = NULL;
    const GOptionEntry entries[] = {{"slowdown", 0, 0, G_OPTION_ARG_FILENAME, &slowdown,
                                     "Percentage by which the run may slow down; default: 5%", "P%"},
                                    {"of", 0, 0, G_OPTION_ARG_FILENAME, &only,
                                     "Vary only latency or only bandwidth; default: each in turn", "latency|bandwidth"},
                                    {"json", 0, 0, G_OPTION_ARG_FILENAME, &path, "Write the result as JSON", "FILE"},
                                    {0}};
    g_autoptr(GOptionContext) context = cli_options(
        "tolerance", "-- run|replay [OPTION...] ARGUMENT...",
        "Finds how much latency, and how little bandwidth, the links may have before the run slows down by a given\n"
        "percentage. It repeats the run a few times for each.",
        "  rmasim tolerance -- run -np 64 --platform fat-tree ./halo\n"
        "  rmasim tolerance --slowdown 10% --of latency -- replay --platform dragonfly halo.trace\n");
    cli_add_entries(context, entries);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) command = cli_parse(context, argv, &error);
    return command && find_tolerances(command, slowdown, only, path, &error) ? EXIT_SUCCESS : cli_fail(error);
}
