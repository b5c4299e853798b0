#include "base/output.h"
#include "base/units.h"
#include "cli/platform.h"
#include "platform/generate.h"
#include "platform/platform.h"

#include <stdio.h>

enum { MAX_RADIX = 1024, ANY_KIND = ~0 };

static const char *const kinds[] = {
    [WIRING_STAR] = "star", [WIRING_FAT_TREE] = "fat-tree", [WIRING_TORUS] = "torus", [WIRING_DRAGONFLY] = "dragonfly"};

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
    {"hosts", "N", "At least so many, to fill the shape", ANY_KIND, WHOLE, FIELD(hosts), 1, PLATFORM_MAX_HOSTS, 0},
    {"cores", "N", "Of a host; default: 1", ANY_KIND, WHOLE, FIELD(cores), 1, PLATFORM_MAX_CORES, 0},
    {"speed", "SPEED", "Of a core; default: 10Gf", ANY_KIND, QUANTITY, FIELD(speed), 1, 1e18, UNIT_SPEED},
    {"bandwidth", "RATE", "Of a cable, each way; default: 100Gbps", ANY_KIND, QUANTITY, FIELD(bandwidth), 1, 1e18,
     UNIT_BANDWIDTH},
    {"latency", "TIME", "Of a cable with its switch; default: 300ns", ANY_KIND, QUANTITY, FIELD(latency), 0, 86400,
     UNIT_TIME},
    {"radix", "N", "Ports of a switch; default: 48 in a fat tree, the fewest that do in a dragonfly",
     1U << WIRING_FAT_TREE | 1U << WIRING_DRAGONFLY, WHOLE, FIELD(radix), 2, MAX_RADIX, 0},
    {"levels", "2|3", "Of a fat tree; default: 2 if that holds the hosts", 1U << WIRING_FAT_TREE, WHOLE, FIELD(levels),
     2, 3, 0},
    {"taper", "RATIO", "A leaf's ports to hosts for each port up, such as 2 or 3:2; default: 1", 1U << WIRING_FAT_TREE,
     RATIO, FIELD(taper), 1, MAX_RADIX, UNIT_NONE},
    {"dimensions", "N", "Of a torus; default: 3", 1U << WIRING_TORUS, WHOLE, FIELD(dimensions), 1, WIRING_MAX_LEVELS,
     0},
    {"sizes", "AxBxC", "Of a torus, instead of --hosts", 1U << WIRING_TORUS, SIZES, FIELD(sizes), 1, PLATFORM_MAX_HOSTS,
     0},
    {"groups", "N", "Of a dragonfly", 1U << WIRING_DRAGONFLY, WHOLE, FIELD(groups), 2, PLATFORM_MAX_HOSTS, 0},
    {"routers", "N", "In each group of a dragonfly", 1U << WIRING_DRAGONFLY, WHOLE, FIELD(routers), 1, MAX_RADIX, 0},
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
        return refuse(error, "a %s has no such option", kinds[blueprint->kind]);
    if (option->form == SIZES)
        return parse_sizes(option, text, blueprint, error);
    return option->form == WHOLE ? parse_whole(option, text, field, error) : parse_quantity(option, text, field, error);
}

/* `texts` has those of the options, and then those of the hardware. */
static bool parse_blueprint(char **arguments, char **texts, blueprint_t *blueprint, GError **error)
{
    *blueprint = (blueprint_t){.cores = 1, .speed = 10e9, .bandwidth = 12.5e9, .latency = 300e-9};
    while (blueprint->kind < G_N_ELEMENTS(kinds) && g_strcmp0(arguments[0], kinds[blueprint->kind]) != 0)
        blueprint->kind++;
    if (blueprint->kind == G_N_ELEMENTS(kinds) || arguments[1])
        return refuse(error, "platform new takes one of star, fat-tree, torus and dragonfly");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (texts[i] && !parse_option(&options[i], texts[i], blueprint, error)) {
            g_prefix_error(error, "--%s: ", options[i].name);
            return false;
        }
    }
    for (hardware_property_t property = 0; property < HARDWARE_COUNT; property++) {
        const char *text = texts[G_N_ELEMENTS(options) + property];
        if (text && !hardware_set(&blueprint->hardware, property, text, error)) {
            g_prefix_error(error, "--%s: ", hardware_rows[property].name);
            return false;
        }
    }
    hardware_t hardware = blueprint->hardware;
    hardware_complete(&hardware, blueprint->cores);
    double caches =
        hardware.value[HARDWARE_SOCKETS] * hardware.value[HARDWARE_NUMA_DOMAINS] * hardware.value[HARDWARE_CACHES];
    if (caches > blueprint->cores)
        return refuse(error, "--sockets, --numa-domains and --caches divide a host %.0f ways, but --cores is %d",
                      caches, blueprint->cores);
    return blueprint->hosts || blueprint->sizes[0] || refuse(error, "platform new needs --hosts");
}

bool cli_platform_new(char **argv, GError **error)
{
    g_autoptr(GOptionContext) context =
        cli_options("platform new", "star|fat-tree|torus|dragonfly", "Writes a platform that SimGrid loads too.",
                    "  rmasim platform new fat-tree --hosts 512 --taper 2 -o tree.xml\n"
                    "  rmasim platform new dragonfly --hosts 512 --cores 64 --bandwidth 200Gbps -o dragonfly.xml\n"
                    "  rmasim platform new star --hosts 4 --cores 128 --sockets 2 --numa-domains 4 -o epyc.xml\n"
                    "  rmasim platform new torus --sizes 8x8x8 -o torus.xml\n");
    g_option_context_set_strict_posix(context, FALSE);
    g_autofree char *path = NULL;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(texts, G_N_ELEMENTS(options) + HARDWARE_COUNT);
    GOptionEntry entries[G_N_ELEMENTS(options) + HARDWARE_COUNT + 2] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Default: standard output", "FILE"}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        entries[i + 1] = (GOptionEntry){
            options[i].name, 0, 0, G_OPTION_ARG_FILENAME, &texts->pdata[i], options[i].help, options[i].placeholder};
    for (size_t i = G_N_ELEMENTS(options); i < texts->len; i++) {
        const hardware_row_t *row = &hardware_rows[i - G_N_ELEMENTS(options)];
        entries[i + 1] =
            (GOptionEntry){row->name, 0, 0, G_OPTION_ARG_FILENAME, &texts->pdata[i], row->help, row->placeholder};
    }
    cli_add_entries(context, entries);
    g_auto(GStrv) arguments = cli_parse(context, argv, error);
    blueprint_t blueprint;
    if (!arguments || !parse_blueprint(arguments, (char **)texts->pdata, &blueprint, error))
        return false;

    int hosts;
    g_autoptr(GString) xml = generate_platform(&blueprint, &hosts, error);
    if (!xml)
        return false;
    if (blueprint.hosts && hosts != blueprint.hosts)
        fprintf(stderr, "rmasim: the platform has %d hosts, which fill the shape\n", hosts);
    if (!path)
        fputs(xml->str, stdout);
    return !path || output_write(path, xml, error);
}
