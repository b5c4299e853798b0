#include "base/units.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    double factor;
} unit_t;

/* What units_format chooses from, in rising order. */
static const unit_t times[] = {{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {0}};
static const unit_t sizes[] = {
    {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50}, {0}};
static const unit_t bandwidths[] = {
    {"Bps", 1}, {"kBps", 1e3}, {"MBps", 1e6}, {"GBps", 1e9}, {"TBps", 1e12}, {"PBps", 1e15}, {0}};
static const unit_t speeds[] = {{"f", 1}, {"kf", 1e3}, {"Mf", 1e6}, {"Gf", 1e9}, {"Tf", 1e12}, {"Pf", 1e15}, {0}};
static const unit_t rates[] = {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}, {0}};
static const unit_t plain[] = {{"", 1}, {0}};

/* What units_parse reads: a prefix and a base. */
static const unit_t prefixes[] = {
    {"", 1},        {"k", 1e3},     {"M", 1e6},     {"G", 1e9},     {"T", 1e12},     {"P", 1e15},
    {"E", 1e18},    {"Z", 1e21},    {"Y", 1e24},    {"Ki", 0x1p10}, {"Mi", 0x1p20},  {"Gi", 0x1p30},
    {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}, {"kilo", 1e3},  {"mega", 1e6},   {"giga", 1e9},
    {"tera", 1e12}, {"peta", 1e15}, {"exa", 1e18},  {"zeta", 1e21}, {"yotta", 1e24}, {0}};
static const unit_t time_bases[] = {{"ps", 1e-12},     {"ns", 1e-9}, {"us", 1e-6},  {"\u00b5s", 1e-6},
                                    {"\u03bcs", 1e-6}, {"ms", 1e-3}, {"s", 1},      {"m", 60},
                                    {"h", 3600},       {"d", 86400}, {"w", 604800}, {0}};
static const unit_t size_bases[] = {{"B", 1}, {"b", 0.125}, {0}};
static const unit_t bandwidth_bases[] = {{"Bps", 1}, {"bps", 0.125}, {0}};
static const unit_t speed_bases[] = {{"f", 1}, {"flops", 1}, {0}};
static const unit_t rate_bases[] = {{"Hz", 1}, {0}};

static const struct {
    const unit_t *shown, *prefixes, *bases;
    const char *expected;
} kinds[] = {
    [UNIT_TIME] = {times, plain, time_bases, "a time such as 1.5us (ps, ns, us, ms, s, m, h)"},
    [UNIT_SIZE] = {sizes, prefixes, size_bases, "a size such as 64KiB (B, kB, KiB, MB, MiB, GB, GiB)"},
    [UNIT_BANDWIDTH] = {bandwidths, prefixes, bandwidth_bases, "a bandwidth such as 100Gbps or 12.5GBps"},
    [UNIT_SPEED] = {speeds, prefixes, speed_bases, "a speed such as 10Gf (f, kf, Mf, Gf, Tf)"},
    [UNIT_RATE] = {rates, prefixes, rate_bases, "a rate such as 150MHz (Hz, kHz, MHz, GHz)"},
    [UNIT_NONE] = {plain, plain, plain, "a number such as 0.5"},
};

/* 0 if there is no such unit. */
static double factor_of(const char *unit, unit_kind_t kind)
{
    for (const unit_t *prefix = kinds[kind].prefixes; prefix->name; prefix++) {
        if (!g_str_has_prefix(unit, prefix->name))
            continue;
        for (const unit_t *base = kinds[kind].bases; base->name; base++)
            if (g_str_equal(unit + strlen(prefix->name), base->name))
                return prefix->factor * base->factor;
    }
    return 0;
}

bool units_parse(const char *text, unit_kind_t kind, double *value_p, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    char *unit;
    double number = g_ascii_strtod(trimmed, &unit);
    /* strtod also reads hexadecimal, "inf" and "nan". */
    if (unit == trimmed || strspn(trimmed, "0123456789.eE+-") < (size_t)(unit - trimmed))
        return refuse(error, "'%s' is not %s", text, kinds[kind].expected);
    if (number < 0)
        return refuse(error, "'%s' is negative: expected %s", text, kinds[kind].expected);

    g_strchug(unit);
    double factor = !*unit && (number == 0 || kind == UNIT_SIZE) ? 1 : factor_of(unit, kind);
    if (factor == 0 && *unit == ',')
        return refuse(error, "'%s' has a comma: expected %s, with a decimal point", text, kinds[kind].expected);
    if (factor == 0)
        return refuse(error, "'%s' has %s unit: expected %s", text, *unit ? "an unknown" : "no", kinds[kind].expected);
    if (!isfinite(number * factor))
        return refuse(error, "'%s' is too large: expected %s", text, kinds[kind].expected);
    *value_p = fabs(number) * factor;
    return true;
}

static const unit_t *unit_for(double value, unit_kind_t kind)
{
    const unit_t *unit = kinds[kind].shown;
    /* A value that rounds up to the next unit takes it. */
    while (unit[1].name && (value == 0 ? unit->factor < 1 : fabs(value) >= unit[1].factor * 0.99995))
        unit++;
    return unit;
}

unit_text_t units_format(double value, unit_kind_t kind)
{
    const unit_t *unit = unit_for(value, kind);
    char number[16];
    double scaled = value / unit->factor;
    g_ascii_formatd(number, sizeof number, fabs(scaled) >= 9999.5 && fabs(scaled) < 1e12 ? "%.0f" : "%.4g", scaled);
    unit_text_t result;
    g_snprintf(result.text, sizeof result.text, "%s%s%s", number, *unit->name ? " " : "", unit->name);
    return result;
}

char *units_spell(double value, unit_kind_t kind)
{
    const unit_t *unit = unit_for(value, kind);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(number, sizeof number, "%.15g", value / unit->factor), unit->name, NULL);
}
