/* What a calibration prints, and the files that it writes. */
#include "calibrate/calibration.h"

#include "base/units.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static bool compare_table(GString *text, const osu_bench_t *bench, const profile_t *profile, const osu_table_t *table,
                          GArray *errors, GError **error)
{
    g_string_append_printf(text, "%10s %12s %12s %9s\n", "bytes", "measured", "predicted", "error");
    for (guint i = 0; i < table->rows->len; i++) {
        const osu_row_t *row = osu_row(table, i);
        double value;
        if (!osu_predict(bench, profile, &table->experiment, row->bytes, &value, error))
            return false;
        double percent = 100 * (value / row->value - 1), size = fabs(percent);
        g_string_append_printf(text, "%10" G_GINT64_FORMAT " %12.2f %12.2f %+7.1f %%\n", row->bytes, row->value, value,
                               percent);
        g_array_append_val(errors, size);
    }
    return true;
}

bool calibration_compare(GString *text, const osu_bench_t *bench, const calibration_t *calibration,
                         const GPtrArray *tables, const char *role, GError **error)
{
    for (guint i = 0; i < tables->len; i++) {
        const osu_table_t *table = tables->pdata[i];
        g_autofree char *name = osu_describe(&table->experiment);
        g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
        guint runs = osu_row(table, 0)->samples->len;
        g_string_append_printf(text, "%s, in %s", name,
                               table->experiment.benchmark->pattern == OSU_LATENCY ? "us" : "MB/s");
        if (runs > 1)
            g_string_append_printf(text, ", median of %u runs", runs);
        g_string_append_c(text, '\n');
        if (!compare_table(text, bench, &calibration->profile, table, errors, error))
            return false;
        double *sizes = &g_array_index(errors, double, 0), worst = gsl_stats_max(sizes, 1, errors->len);
        g_string_append_printf(text, "%s, %s: median error %.1f %%, worst %.1f %%\n\n", name, role,
                               gsl_stats_median(sizes, 1, errors->len), worst);
    }
    return true;
}

static double latency_of(const calibration_t *calibration)
{
    return calibration->profile.net_latency_scale * CALIBRATION_UNIT_LATENCY;
}

static double bandwidth_of(const calibration_t *calibration)
{
    return calibration->profile.net_bandwidth_scale * CALIBRATION_UNIT_BANDWIDTH;
}

static bool is_of_platform(const profile_key_t *key)
{
    return key->offset == offsetof(profile_t, net_latency_scale) ||
           key->offset == offsetof(profile_t, net_bandwidth_scale);
}

static void list_key(GString *text, const calibration_t *calibration, const profile_key_t *key)
{
    g_autofree char *value = profile_format(&calibration->profile, key);
    if (key->offset == offsetof(profile_t, net_latency_scale))
        g_string_append_printf(text, "  %-26s %s\n", "latency between hosts",
                               units_format(latency_of(calibration), UNIT_TIME).text);
    else if (key->offset == offsetof(profile_t, net_bandwidth_scale))
        g_string_append_printf(text, "  %-26s %s\n", "bandwidth of a link",
                               units_format(bandwidth_of(calibration), UNIT_BANDWIDTH).text);
    else
        g_string_append_printf(text, "  %-26s %s\n", key->name, value);
}

void calibration_list_keys(GString *text, const calibration_t *calibration)
{
    static const char *const headings[] = {[FIT_FIRM] = "Fitted:\n",
                                           [FIT_LOOSE] = "Fitted loosely, as the tables allow other values too:\n",
                                           [FIT_DEFAULT] = "Left at their defaults:\n"};
    for (int firmness = FIT_FIRM; firmness >= FIT_DEFAULT; firmness--) {
        const char *heading = headings[firmness];
        for (guint i = 0; i < calibration->keys->len; i++) {
            const fitted_key_t *fitted = &g_array_index(calibration->keys, fitted_key_t, i);
            if ((int)fitted->firmness != firmness)
                continue;
            g_string_append(text, heading);
            heading = "";
            list_key(text, calibration, fitted->key);
        }
    }
    g_string_append(text, "No table bears on any other key, such as those for ranks that share a host.\n");
}

void calibration_write_platform(GString *text, const calibration_t *calibration, int hosts, int cores)
{
    g_string_append_printf(
        text,
        "<?xml version=\"1.0\"?>\n"
        "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<!-- Written by `rmasim calibrate`, for use with the profile that it wrote too. The links are fitted.\n"
        "     The one non-blocking switch, and the hosts' number, cores and speed, are assumptions. -->\n"
        "<platform version=\"4.1\">\n"
        "  <cluster id=\"calibrated\" prefix=\"node-\" suffix=\"\" radical=\"0-%d\" core=\"%d\" speed=\"10Gf\"\n"
        "           bw=\"%.6gGBps\" lat=\"%.6gus\" sharing_policy=\"SPLITDUPLEX\"/>\n"
        "</platform>\n",
        hosts - 1, cores, bandwidth_of(calibration) / 1e9, latency_of(calibration) / 2 * 1e6);
}

void calibration_write_profile(GString *text, const calibration_t *calibration, const char *parent,
                               const profile_t *inherited, const GPtrArray *tables)
{
    g_string_append(text, "# Written by `rmasim calibrate`, for use with the platform that it wrote too. Fitted to:\n");
    for (guint i = 0; i < tables->len; i++) {
        g_autofree char *name = osu_describe(&((osu_table_t *)tables->pdata[i])->experiment);
        g_string_append_printf(text, "#   %s\n", name);
    }
    g_string_append_printf(text, "inherit = %s\n\n", parent);
    int count;
    const profile_key_t *keys = profile_keys(&count);
    for (const profile_key_t *key = keys; key < keys + count; key++) {
        g_autofree char *value = profile_format(&calibration->profile, key);
        g_autofree char *before = profile_format(inherited, key);
        if (!is_of_platform(key) && !g_str_equal(value, before))
            g_string_append_printf(text, "%s = %s\n", key->name, value);
    }
}
