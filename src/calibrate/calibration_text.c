/* What a calibration prints, and the files that it writes. */
#include "calibrate/calibration.h"

#include "platform/generate.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static bool compare_table(GString *text, const bench_t *bench, const machine_t *machine, const table_t *table,
                          GArray *errors, GError **error)
{
    g_string_append_printf(text, "%10s %12s %12s %9s\n", "bytes", "measured", "predicted", "error");
    for (guint i = 0; i < table->rows->len; i++) {
        const row_t *row = table_row(table, i);
        double value;
        if (!bench_predict(bench, machine, &table->experiment, row, &value, error))
            return false;
        double percent = 100 * (value / row->value - 1), size = fabs(percent);
        g_string_append_printf(text, "%10" G_GINT64_FORMAT " %12.2f %12.2f %+7.1f %%\n", row->bytes, row->value, value,
                               percent);
        g_array_append_val(errors, size);
    }
    return true;
}

bool calibration_compare(GString *text, const bench_t *bench, const calibration_t *calibration, const GPtrArray *tables,
                         const char *role, GError **error)
{
    for (guint i = 0; i < tables->len; i++) {
        const table_t *table = tables->pdata[i];
        g_autofree char *name = experiment_describe(&table->experiment);
        g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
        guint runs = table_row(table, 0)->samples->len;
        g_string_append_printf(text, "%s, in %s", name, table->experiment.pattern == PATTERN_BANDWIDTH ? "MB/s" : "us");
        if (table->split > 0)
            g_string_append_printf(text, ", the faster of %u runs", runs);
        else if (runs > 1)
            g_string_append_printf(text, ", median of %u runs", runs);
        g_string_append_c(text, '\n');
        if (!compare_table(text, bench, &calibration->machine, table, errors, error))
            return false;
        double *sizes = &g_array_index(errors, double, 0), worst = gsl_stats_max(sizes, 1, errors->len);
        double median = gsl_stats_median(sizes, 1, errors->len);
        g_string_append_printf(text, "%s, %s: median error %.1f %%, worst %.1f %%", name, role, median, worst);
        if (table->split > 0)
            g_string_append_printf(text, ", but its runs differ %s", calibration_fold(table->split).text);
        g_string_append_printf(text, "\n%s\n",
                               median > 25 ? "The profile's protocols do not explain this table. Programs that make "
                                             "such calls may be as far off.\n"
                                           : "");
    }
    return true;
}

static double latency_of(const bench_t *bench, const calibration_t *calibration)
{
    return calibration->machine.profile.net_latency_scale * bench->latency;
}

static double bandwidth_of(const bench_t *bench, const calibration_t *calibration)
{
    return calibration->machine.profile.net_bandwidth_scale * bench->bandwidth;
}

static bool is_of_platform(const profile_key_t *key)
{
    return key->offset == offsetof(profile_t, net_latency_scale) ||
           key->offset == offsetof(profile_t, net_bandwidth_scale);
}

static reach_t reach_of_all(const GPtrArray *tables)
{
    reach_t reach = 0;
    for (guint i = 0; i < tables->len; i++)
        reach |= unknowns_reach_of(&((const table_t *)tables->pdata[i])->experiment);
    return reach;
}

/* As the user is told of it. */
typedef struct {
    char name[48];
    double value;
    unit_kind_t unit;
} quantity_t;

/* Sizes and counts are thresholds, which any value suits. */
static unit_kind_t unit_of(const profile_key_t *key)
{
    return key->type == KEY_TIME        ? UNIT_TIME
           : key->type == KEY_BANDWIDTH ? UNIT_BANDWIDTH
           : key->type == KEY_RATE      ? UNIT_RATE
                                        : UNIT_NONE;
}

static quantity_t quantity_of(const bench_t *bench, const calibration_t *calibration, const unknown_t *unknown)
{
    const profile_key_t *key = unknown->key;
    if (key && key->offset == offsetof(profile_t, net_latency_scale))
        return (quantity_t){"latency between hosts", latency_of(bench, calibration), UNIT_TIME};
    if (key && key->offset == offsetof(profile_t, net_bandwidth_scale))
        return (quantity_t){"bandwidth of a link", bandwidth_of(bench, calibration), UNIT_BANDWIDTH};
    quantity_t quantity = {.value = unknown_get(unknown, bench, &calibration->machine),
                           .unit = key ? unit_of(key) : hardware_rows[unknown->property].unit};
    g_snprintf(quantity.name, sizeof quantity.name, "%s%s", key ? "" : "host's ",
               key ? key->name : hardware_rows[unknown->property].name);
    return quantity;
}

static void list_key(GString *text, const bench_t *bench, const calibration_t *calibration, const unknown_t *unknown)
{
    quantity_t quantity = quantity_of(bench, calibration, unknown);
    g_autofree char *value = unknown->key && is_of_platform(unknown->key)
                                 ? g_strdup(units_format(quantity.value, quantity.unit).text)
                                 : unknown_format(unknown, bench, &calibration->machine);
    g_string_append_printf(text, "  %-26s %s\n", quantity.name, value);
}

GPtrArray *calibration_doubts(const bench_t *bench, const calibration_t *calibration)
{
    GPtrArray *doubts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < calibration->unknowns->len; i++) {
        const unknown_t *unknown = &g_array_index(calibration->unknowns, unknown_t, i);
        quantity_t quantity = quantity_of(bench, calibration, unknown);
        const char *fault = calibration_judge(unknown, quantity.unit, quantity.value);
        if (fault && calibration->firmness[i] != FIT_DEFAULT)
            g_ptr_array_add(doubts, g_strdup_printf("the fitted %s, %s, is not physical: it is %s", quantity.name,
                                                    units_format(quantity.value, quantity.unit).text, fault));
    }
    return doubts;
}

void calibration_list_keys(GString *text, const bench_t *bench, const calibration_t *calibration,
                           const GPtrArray *tables)
{
    static const char *const headings[] = {[FIT_FIRM] = "Fitted:\n",
                                           [FIT_LOOSE] = "Fitted loosely, as the tables allow other values too:\n",
                                           [FIT_DEFAULT] = "Left at their defaults:\n"};
    static const char *const examples[] = {[OF_NETWORK] = ", such as those for ranks that share a host",
                                           [OF_HOST] = ", nor on the links between hosts",
                                           [OF_BOTH] = ""};
    for (int firmness = FIT_FIRM; firmness >= FIT_DEFAULT; firmness--) {
        const char *heading = headings[firmness];
        for (guint i = 0; i < calibration->unknowns->len; i++) {
            if ((int)calibration->firmness[i] != firmness)
                continue;
            g_string_append(text, heading);
            heading = "";
            list_key(text, bench, calibration, &g_array_index(calibration->unknowns, unknown_t, i));
        }
    }
    g_string_append_printf(text, "No table bears on any other key%s.\n", examples[reach_of_all(tables)]);
}

void calibration_write_platform(GString *text, const bench_t *bench, const calibration_t *calibration,
                                const GPtrArray *tables, int hosts, int cores)
{
    g_string_append_printf(
        text,
        "<?xml version=\"1.0\"?>\n"
        "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<!-- Written by `rmasim calibrate`, for use with the profile that it wrote too. The links are %s.\n"
        "     The one non-blocking switch, and the hosts' number, cores and speed, are assumptions. -->\n"
        "<platform version=\"4.1\">\n"
        "  <cluster id=\"calibrated\" prefix=\"node-\" suffix=\"\" radical=\"0-%d\" core=\"%d\" speed=\"10Gf\"\n"
        "           bw=\"%.6gGBps\" lat=\"%.6gus\" sharing_policy=\"SPLITDUPLEX\">\n",
        reach_of_all(tables) & OF_NETWORK ? "fitted" : "not fitted", hosts - 1, cores,
        bandwidth_of(bench, calibration) / 1e9, latency_of(bench, calibration) / 2 * 1e6);
    generate_properties(text, &calibration->machine.hardware);
    g_string_append(text, "  </cluster>\n</platform>\n");
}

void calibration_write_profile(GString *text, const calibration_t *calibration, const char *parent,
                               const profile_t *inherited, const GPtrArray *tables)
{
    g_string_append(text, "# Written by `rmasim calibrate`, for use with the platform that it wrote too. Fitted to:\n");
    for (guint i = 0; i < tables->len; i++) {
        g_autofree char *name = experiment_describe(&((table_t *)tables->pdata[i])->experiment);
        g_string_append_printf(text, "#   %s\n", name);
    }
    g_string_append_printf(text, "inherit = %s\n\n", parent);
    int count;
    const profile_key_t *keys = profile_keys(&count);
    for (const profile_key_t *key = keys; key < keys + count; key++) {
        g_autofree char *value = profile_format(&calibration->machine.profile, key);
        g_autofree char *before = profile_format(inherited, key);
        if (!is_of_platform(key) && !g_str_equal(value, before))
            g_string_append_printf(text, "%s = %s\n", key->name, value);
    }
}
