#include "cli/options.h"

#include "base/units.h"
#include "cli/repeats.h"

/* Values that are checked after parsing, so that the message can say what is allowed. */
typedef struct {
    char *ranks, *ranks_per_host, *order, *seed, *compute, *time_limit, *wall_limit;
} texts_t;

static void texts_clear(texts_t *texts)
{
    g_free(texts->ranks);
    g_free(texts->ranks_per_host);
    g_free(texts->order);
    g_free(texts->seed);
    g_free(texts->compute);
    g_free(texts->time_limit);
    g_free(texts->wall_limit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(texts_t, texts_clear)

static void add_entries(GOptionContext *context, options_t *options, texts_t *texts)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"np", 'n', 0, text, &texts->ranks, "Number of ranks; may be written -np", "N"},
        {"platform", 0, 0, text, &options->platform,
         "Cluster to simulate, in SimGrid's XML or by name; default: one switch with enough hosts", "FILE|NAME"},
        {"hostfile", 0, 0, text, &options->hostfile, "File that lists the hosts of the ranks, in rank order", "FILE"},
        {"ppn", 0, 0, text, &texts->ranks_per_host, "Ranks on each host; default: as many as it has cores", "K"},
        {"placement", 0, 0, text, &texts->order, "How ranks are dealt to hosts: block (default), round-robin or random",
         "ORDER"},
        {"seed", 0, 0, text, &texts->seed, "Seed of all random choices in the simulation; default: 1", "N"},
        {"profile", 0, 0, text, &options->profile,
         "MPI library to model; default: the one that the program is linked to, or mpich", "NAME|FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->settings,
         "Change one key of the profile or the platform; `rmasim profile` lists keys", "KEY=VALUE"},
        {"background", 0, 0, text, &options->background, "Trace of a second job, which repeats on the same network",
         "TRACE"},
        {"background-hostfile", 0, 0, text, &options->background_hostfile,
         "Host file of the second job; default: the hosts that are left", "FILE"},
        {"compute", 0, 0, text, &texts->compute,
         "How to time the computation between MPI calls: measured (default), raw or none", "MODE"},
        {"time-limit", 0, 0, text, &texts->time_limit, "Give up at this simulated time, such as 2s", "TIME"},
        {"wall-limit", 0, 0, text, &texts->wall_limit, "Give up after this real time, such as 10m", "TIME"},
        {"json", 0, 0, text, &options->json, "Write all results as JSON", "FILE"},
        {"html", 0, 0, text, &options->html,
         "Write an HTML page with the timeline, critical path, call sites and traffic", "FILE"},
        {"timeline", 0, 0, G_OPTION_ARG_NONE, &options->saves_timeline,
         "Keep the timeline in the JSON too, for `rmasim report --html`", NULL},
        {"perfetto", 0, 0, text, &options->perfetto,
         "Write every MPI call, for Perfetto's viewer; gzipped if FILE ends in .gz", "FILE"},
        {"record", 0, 0, text, &options->record, "Write a trace for `rmasim replay`; gzipped if FILE ends in .gz",
         "FILE"},
        {"otf2", 0, 0, text, &options->otf2, "Write DIR/traces.otf2, for viewers such as Vampir", "DIR"},
        {"races", 0, 0, G_OPTION_ARG_NONE, &options->races,
         "Report accesses that conflict and that MPI leaves unordered; status 123 if there are any", NULL},
        {"race-suppressions", 0, 0, text, &options->race_suppressions, "File of races that --races is to leave out",
         "FILE"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Print no summary", NULL},
        {0}};
    cli_add_entries(context, entries);
}

static bool is_option(const char *word)
{
    return word && *word == '-' && !g_str_equal(word, "--");
}

/* The word after an option and its value. */
static char **skip_option(char **word)
{
    static const char *const without_value[] = {"-q",      "-quiet",  "--quiet",   "--timeline",
                                                "--races", "--exact", "--lenient", NULL};
    return word + 1 + (word[1] && !strchr(*word, '=') && !g_strv_contains(without_value, *word));
}

int options_count(char **argv)
{
    char **word = argv + 1;
    while (is_option(*word))
        word = skip_option(word);
    return (int)(word - argv);
}

/* GLib has no long options with one dash. The program's own arguments must stay as they are. */
static char **respell(char **argv)
{
    static const char *const spellings[][2] = {{"-np", "--np"},
                                               {"-n", "--np"},
                                               {"-ppn", "--ppn"},
                                               {"-platform", "--platform"},
                                               {"-hostfile", "--hostfile"},
                                               {"-machinefile", "--hostfile"},
                                               {"-quiet", "--quiet"}};
    char **words = g_strdupv(argv);
    for (char **word = words + 1; is_option(*word); word = skip_option(word)) {
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
            if (g_str_equal(*word, spellings[i][0])) {
                g_free(*word);
                *word = g_strdup(spellings[i][1]);
            }
        }
    }
    return words;
}

bool options_check_repeats(char **argv, GError **error)
{
    static const char *const may_repeat[] = {"--user-code", "--library-code", NULL};
    g_autoptr(GHashTable) given = repeats_new();
    g_auto(GStrv) words = respell(argv);
    for (char **word = words + 1; is_option(*word); word = skip_option(word)) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        const char *value = skip_option(word) == word + 2 ? word[1] : parts[1];
        if (value && !g_strv_contains(may_repeat, parts[0]) && !repeats_note(given, parts[0], value, error))
            return false;
    }
    return true;
}

static bool parse_count(const char *option, const char *text, guint64 least, guint64 most, guint64 *count,
                        GError **error)
{
    return !text || g_ascii_string_to_unsigned(text, 10, least, most, count, NULL) ||
           refuse(error, "%s: \"%s\" is not a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, option,
                  text, least, most);
}

bool options_parse_word(const char *option, const char *text, const char *words, int *index, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(words, ", ", 0);
    for (*index = 0; choices[*index]; ++*index)
        if (!text || g_str_equal(text, choices[*index]))
            return true;
    return refuse(error, "%s: \"%s\" is none of %s", option, text, words);
}

/* A plain number is seconds. */
static bool parse_limit(const char *option, const char *text, double *seconds, GError **error)
{
    if (!text || units_parse(text, UNIT_NONE, seconds, NULL) || units_parse(text, UNIT_TIME, seconds, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static bool parse_texts(const texts_t *texts, options_t *options, GError **error)
{
    guint64 ranks = 0, ranks_per_host = 0, seed = 1;
    enum { MEASURED, NONE, RAW };
    int order, compute;
    if (!parse_count("-np", texts->ranks, 1, MAX_RANKS, &ranks, error) ||
        !parse_count("--ppn", texts->ranks_per_host, 1, MAX_RANKS, &ranks_per_host, error) ||
        !parse_count("--seed", texts->seed, 0, G_MAXUINT32, &seed, error) ||
        !options_parse_word("--placement", texts->order, "block, round-robin, random", &order, error) ||
        !options_parse_word("--compute", texts->compute, "measured, none, raw", &compute, error))
        return false;
    options->placement = (placement_request_t){.ranks = (int)ranks,
                                               .ranks_per_host = (int)ranks_per_host,
                                               .hostfile = options->hostfile,
                                               .order = order,
                                               .seed = (guint32)seed};
    if (options->background_hostfile && !options->background)
        return refuse(error, "--background-hostfile places a second job: name its trace with --background");
    if (options->race_suppressions && !options->races)
        return refuse(error, "--race-suppressions needs --races");
    options->computes = compute != NONE;
    options->is_raw = compute == RAW;
    return parse_limit("--time-limit", texts->time_limit, &options->time_limit, error) &&
           parse_limit("--wall-limit", texts->wall_limit, &options->wall_limit, error);
}

bool options_parse(GOptionContext *context, char **argv, options_t *options, GError **error)
{
    g_auto(texts_t) texts = {0};
    g_auto(GStrv) words = respell(argv);
    add_entries(context, options, &texts);
    options->arguments = cli_parse(context, words, error);
    options->has_default_profile = !options->profile;
    if (!options->profile)
        options->profile = g_strdup("mpich");
    return options->arguments && parse_texts(&texts, options, error);
}

void options_clear(options_t *options)
{
    g_free(options->platform);
    g_free(options->hostfile);
    g_free(options->profile);
    g_free(options->background);
    g_free(options->background_hostfile);
    g_strfreev(options->settings);
    g_free(options->computation);
    g_free(options->keep_computation);
    g_free(options->factors);
    g_free(options->carrier_reason);
    g_free(options->json);
    g_free(options->html);
    g_free(options->perfetto);
    g_free(options->record);
    g_free(options->race_suppressions);
    g_free(options->otf2);
    g_strfreev(options->arguments);
}

bool options_changes_platform(const char *key)
{
    return g_str_has_prefix(key, "host.") || g_str_has_prefix(key, "link.") || g_str_has_prefix(key, "tier.");
}

static bool apply_setting(profile_t *profile, const char *setting, GPtrArray *overrides, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (g_strv_length(parts) != 2)
        return refuse(error, "expected KEY=VALUE with no blank, such as lock.protocol=queue");
    const char *key = g_strstrip(parts[0]), *value = g_strstrip(parts[1]);
    if (overrides && options_changes_platform(key)) {
        g_ptr_array_add(overrides, g_strconcat(key, "=", value, NULL));
        return true;
    }
    return profile_set(profile, key, value, error);
}

bool options_load_profile(profile_t *profile, const char *name, char **settings, GPtrArray *overrides, GError **error)
{
    g_autofree char *shipped = installation_data_path("platforms/profiles");
    profile_init(profile);
    if (!profile_load(profile, name, shipped, error))
        return false;
    for (char **setting = settings; setting && *setting; setting++) {
        if (!apply_setting(profile, *setting, overrides, error)) {
            g_prefix_error(error, "--set %s: ", *setting);
            return false;
        }
    }
    return profile_check(profile, error);
}
