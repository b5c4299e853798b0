#include "cli/blueprint.h"

#include "base/output.h"
#include "base/units.h"
#include "platform/platform.h"

#include <stdio.h>

enum { MAX_RADIX = 1024 };

enum {
    FAT_TREE = 1U << WIRING_FAT_TREE,
    TORUS = 1U << WIRING_TORUS,
    DRAGONFLY = 1U << WIRING_DRAGONFLY,
    IMPORT = 1U << WIRING_SUBNET,
    ANY_SHAPE = IMPORT - 1,
    ALL = ANY_SHAPE | IMPORT,
};

const char *const blueprint_shapes[] = {[WIRING_STAR] = "star",
                                        [WIRING_FAT_TREE] = "fat-tree",
                                        [WIRING_TORUS] = "torus",
                                        [WIRING_DRAGONFLY] = "dragonfly",
                                        [WIRING_SUBNET] = NULL};

typedef enum { WHOLE, QUANTITY, RATIO, SIZES } form_t;

typedef struct {
    const char *name, *placeholder, *help;
    unsigned kinds; /* a bit for each that takes it */
    form_t form;
    size_t offset;
    double least, most;
    unit_kind_t unit;
} option_t;

#define FIELD(name) offsetof(blueprint_t, name)

static const option_t options[] = {
    {"hosts", "N", "Number of hosts, which is rounded up to fill the shape", ANY_SHAPE, WHOLE, FIELD(hosts), 1,
     PLATFORM_MAX_HOSTS, 0},
    {"cores", "N", "Cores of each host; default: 1", ALL, WHOLE, FIELD(cores), 1, PLATFORM_MAX_CORES, 0},
    {"speed", "SPEED", "Speed of each core; default: 10Gf", ALL, QUANTITY, FIELD(speed), 1, 1e18, UNIT_SPEED},
    {"bandwidth", "RATE", "Bandwidth of a cable, each way; default: 100Gbps", ALL, QUANTITY, FIELD(bandwidth), 1, 1e18,
     UNIT_BANDWIDTH},
    {"latency", "TIME", "Latency of a cable with its switch; default: 300ns", ALL, QUANTITY, FIELD(latency), 0, 86400,
     UNIT_TIME},
    {"radix", "N", "Ports of a switch; default: up to 48 in a fat tree, the fewest that suffice in a dragonfly",
     FAT_TREE | DRAGONFLY, WHOLE, FIELD(radix), 2, MAX_RADIX, 0},
    {"levels", "2|3", "Levels of switches in a fat tree; default: 2 if they hold the hosts", FAT_TREE, WHOLE,
     FIELD(levels), 2, 3, 0},
    {"taper", "RATIO", "Ratio of a leaf switch's bandwidth down to its bandwidth up, such as 2 or 3:2; default: 1",
     FAT_TREE | IMPORT, RATIO, FIELD(taper), 1, MAX_RADIX, UNIT_NONE},
    {"uplinks", "N", "Cables from a switch of a Slurm topology to each of its parents, instead of --taper", IMPORT,
     WHOLE, FIELD(uplinks), 1, MAX_RADIX, 0},
    {"dimensions", "N", "Dimensions of a torus; default: 3", TORUS, WHOLE, FIELD(dimensions), 1, WIRING_MAX_LEVELS, 0},
    {"sizes", "AxBxC", "Hosts along each dimension of a torus, instead of --hosts", TORUS, SIZES, FIELD(sizes), 1,
     PLATFORM_MAX_HOSTS, 0},
    {"groups", "N", "Groups of a dragonfly", DRAGONFLY, WHOLE, FIELD(groups), 2, PLATFORM_MAX_HOSTS, 0},
    {"routers", "N", "Routers in each group of a dragonfly", DRAGONFLY, WHOLE, FIELD(routers), 1, MAX_RADIX, 0},
};

static bool parse_whole(const option_t *option, const char *text, int *number_p, GError **error)
{
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, (gint64)option->least, (gint64)option->most, &number, NULL))
        return refuse(error, "'%s' is not a whole number from %.0f to %.0f", text, option->least, option->most);
    *number_p = (int)number;
    return true;
}

static bool parse_quantity(const option_t *option, const char *text, double *value_p, GError **error)
{
    const char *colon = option->form == RATIO ? strchr(text, ':') : NULL;
    g_autofree char *dividend = colon ? g_strndup(text, colon - text) : g_strdup(text);
    double divisor = 1;
    if (!units_parse(dividend, option->unit, value_p, error) ||
        (colon && !units_parse(colon + 1, UNIT_NONE, &divisor, error)))
        return false;
    *value_p /= divisor;
    return (*value_p >= option->least && *value_p <= option->most) ||
           refuse(error, "'%s' is not from %s to %s", text, units_format(option->least, option->unit).text,
                  units_format(option->most, option->unit).text);
}

static bool parse_sizes(const option_t *option, const char *text, blueprint_t *blueprint, GError **error)
{
    g_auto(GStrv) sizes = g_strsplit_set(text, "x,", -1);
    int count = (int)g_strv_length(sizes);
    if (count == 0 || count > WIRING_MAX_LEVELS || (blueprint->dimensions && blueprint->dimensions != count))
        return refuse(error, "expected a size for each of up to %d dimensions, such as 8x8x4", WIRING_MAX_LEVELS);
    blueprint->dimensions = count;
    for (int i = 0; i < count; i++)
        if (!parse_whole(option, sizes[i], &blueprint->sizes[i], error))
            return false;
    return true;
}

static bool parse_option(const option_t *option, const char *text, blueprint_t *blueprint, GError **error)
{
    void *field = (char *)blueprint + option->offset;
    if (!(option->kinds & 1U << blueprint->kind))
        return refuse(error, "a %s has no such option", blueprint_shapes[blueprint->kind]);
    if (option->form == SIZES)
        return parse_sizes(option, text, blueprint, error);
    return option->form == WHOLE ? parse_whole(option, text, field, error) : parse_quantity(option, text, field, error);
}

/* The texts are those of the options, and then those of the hardware. */
GPtrArray *blueprint_add_options(GOptionContext *context, bool of_import, char **path_p)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(texts, G_N_ELEMENTS(options) + HARDWARE_COUNT);
    GOptionEntry entries[G_N_ELEMENTS(options) + HARDWARE_COUNT + 2] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, path_p, "File to write the platform to; default: standard output",
         "FILE"}};
    GOptionEntry *entry = entries + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].kinds & (of_import ? IMPORT : ANY_SHAPE))
            *entry++ =
                (GOptionEntry){options[i].name,       0, 0, G_OPTION_ARG_FILENAME, &texts->pdata[i], options[i].help,
                               options[i].placeholder};
    for (size_t i = G_N_ELEMENTS(options); i < texts->len; i++) {
        const hardware_row_t *row = &hardware_rows[i - G_N_ELEMENTS(options)];
        *entry++ =
            (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_FILENAME, &texts->pdata[i], row->help, row->placeholder};
    }
    cli_add_entries(context, entries);
    return texts;
}

bool blueprint_parse(const GPtrArray *texts, blueprint_t *blueprint, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (texts->pdata[i] && !parse_option(&options[i], texts->pdata[i], blueprint, error)) {
            g_prefix_error(error, "--%s: ", options[i].name);
            return false;
        }
    }
    for (hardware_property_t property = 0; property < HARDWARE_COUNT; property++) {
        const char *text = texts->pdata[G_N_ELEMENTS(options) + property];
        if (text && !hardware_set(&blueprint->hardware, property, text, error)) {
            g_prefix_error(error, "--%s: ", hardware_rows[property].name);
            return false;
        }
    }
    return true;
}

bool blueprint_deliver(const GString *xml, const char *path, const GPtrArray *notes, GError **error)
{
    if (!path)
        fputs(xml->str, stdout);
    else if (!output_write(path, xml, error))
        return false;
    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "rmasim: %s\n", (char *)notes->pdata[i]);
    return true;
}
