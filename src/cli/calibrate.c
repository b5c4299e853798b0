#include "base/output.h"
#include "calibrate/calibration.h"
#include "cli/options.h"
#include "platform/platform.h"

#include <errno.h>
#include <stdio.h>

enum { DEFAULT_HOSTS = 1024, MAX_BARRIER_RANKS = 1024 };

/* Another profile is chosen only if it leaves less than this share of the misfit. */
#define CLEARLY_BETTER 0.8

typedef struct {
    char *folder, *profile;
    char **settings, **checks, **files;
    int hosts, cores, barrier_ranks;
    char *platform_path, *profile_path;
    GPtrArray *fitted, *checked; /* tables */
    topology_t *topology;
} request_t;

static void request_clear(request_t *request)
{
    g_free(request->folder);
    g_free(request->profile);
    g_strfreev(request->settings);
    g_strfreev(request->checks);
    g_strfreev(request->files);
    g_free(request->platform_path);
    g_free(request->profile_path);
    g_ptr_array_unref(request->fitted);
    g_ptr_array_unref(request->checked);
    g_clear_pointer(&request->topology, topology_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request_t, request_clear)

static bool check_count(const char *option, int value, int least, int most, GError **error)
{
    return (value >= least && value <= most) || refuse(error, "%s must be from %d to %d", option, least, most);
}

static bool parse(char **argv, request_t *request, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->folder, "Write DIR/platform.xml and DIR/profile.ini",
         "DIR"},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &request->profile,
         "The library's protocols; default: the best fit of mpich, openmpi and tcp", "NAME|FILE"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->settings, "Change a key before the fit", "KEY=VALUE"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->checks, "Predict these tables without fitting to them",
         "FILE"},
        {"hosts", 0, 0, G_OPTION_ARG_INT, &request->hosts, "Hosts of the platform; default 1024", "N"},
        {"cores", 0, 0, G_OPTION_ARG_INT, &request->cores, "Cores of each; default 1", "N"},
        {"barrier-ranks", 0, 0, G_OPTION_ARG_INT, &request->barrier_ranks,
         "The ranks that osu_barrier ran on, one a host; default 2", "N"},
        {0}};
    g_autoptr(GOptionContext) context =
        cli_options("calibrate", "-o DIR OSU_OUTPUT...",
                    "Fits a platform and a profile to what the OSU micro-benchmarks printed between two hosts.",
                    "  rmasim calibrate --profile openmpi -o mine osu.log\n"
                    "  rmasim run -np 64 --platform mine/platform.xml --profile mine/profile.ini ./halo\n");
    g_option_context_set_strict_posix(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    request->files = cli_parse(context, argv, error);
    if (!request->files)
        return false;
    if (!request->folder || !*request->folder || !request->files[0])
        return refuse(error, "calibrate needs -o DIR and a file of OSU's output; see `rmasim calibrate --help`");
    request->platform_path = g_build_filename(request->folder, "platform.xml", NULL);
    request->profile_path = g_build_filename(request->folder, "profile.ini", NULL);
    return check_count("--hosts", request->hosts, 2, PLATFORM_MAX_HOSTS, error) &&
           check_count("--cores", request->cores, 1, PLATFORM_MAX_CORES, error) &&
           check_count("--barrier-ranks", request->barrier_ranks, 2, MAX_BARRIER_RANKS, error);
}

static bool read_tables(const request_t *request, char **files, GPtrArray *tables, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (char **file = files; file && *file; file++) {
        if (output_replaces(request->platform_path, *file) || output_replaces(request->profile_path, *file))
            return refuse(error, "%s would be replaced by the output", *file);
        if (!osu_read(*file, tables, notes, error))
            return false;
    }
    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "rmasim: %s\n", (char *)notes->pdata[i]);
    return !files || tables->len ||
           refuse(error, "found no table to use: each must have its heading, from '# OSU MPI... Test' on");
}

static bool prepare_folder(const request_t *request, GError **error)
{
    if (g_mkdir_with_parents(request->folder, 0777) != 0)
        return refuse(error, "%s: %s", request->folder, g_strerror(errno));
    return output_check(request->platform_path, error) && output_check(request->profile_path, error);
}

static bool load_base(const request_t *request, const char *name, profile_t *base, GError **error)
{
    if (!options_load_profile(base, name, request->settings, NULL, error))
        return false;
    base->net_latency_scale = base->net_bandwidth_scale = 1;
    return true;
}

/* Fits each profile that may be meant, and keeps the best. */
static bool fit(const request_t *request, const osu_bench_t *bench, calibration_t *best, const char **name_p,
                GError **error)
{
    const char *given[] = {request->profile, NULL}, *usual[] = {"mpich", "openmpi", "tcp", NULL};
    for (const char **name = request->profile ? given : usual; *name; name++) {
        profile_t base;
        g_auto(calibration_t) calibration = {0};
        if (!load_base(request, *name, &base, error) || !prepare_folder(request, error) ||
            !calibration_fit(bench, &base, request->fitted, &calibration, error))
            return false;
        if (best->keys && calibration.misfit > CLEARLY_BETTER * best->misfit)
            continue;
        calibration_clear(best);
        *best = calibration;
        calibration.keys = NULL;
        *name_p = *name;
    }
    return true;
}

/* A profile that is the user's own file may change or move, so the new one then stands alone. */
static bool write_files(const request_t *request, const calibration_t *calibration, const char *name, GError **error)
{
    const char *parent = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? "ideal" : name;
    profile_t inherited;
    if (!options_load_profile(&inherited, parent, NULL, NULL, error))
        return false;
    g_autoptr(GString) platform = g_string_new(NULL);
    g_autoptr(GString) profile = g_string_new(NULL);
    calibration_write_platform(platform, calibration, request->hosts, request->cores);
    calibration_write_profile(profile, calibration, parent, &inherited, request->fitted);
    return output_write(request->platform_path, platform, error) && output_write(request->profile_path, profile, error);
}

static bool calibrate(request_t *request, GError **error)
{
    request->topology = topology_default(request->barrier_ranks, 1, error);
    osu_bench_t bench = {request->topology, request->barrier_ranks};
    g_auto(calibration_t) calibration = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = NULL;
    if (!request->topology || !fit(request, &bench, &calibration, &name, error) ||
        !calibration_compare(text, &bench, &calibration, request->fitted, "fitted", error) ||
        !calibration_compare(text, &bench, &calibration, request->checked, "not fitted", error) ||
        !write_files(request, &calibration, name, error))
        return false;
    calibration_list_keys(text, &calibration);
    g_string_append_printf(text, "\nThe protocols are those of %s%s.\nWrote %s and %s.\n", name,
                           request->profile ? "" : ", as no other profile fits clearly better; --profile chooses",
                           request->platform_path, request->profile_path);
    fputs(text->str, stdout);
    return true;
}

int cli_calibrate(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(request_t) request = {.hosts = DEFAULT_HOSTS,
                                 .cores = 1,
                                 .barrier_ranks = 2,
                                 .fitted = osu_tables_new(),
                                 .checked = osu_tables_new()};
    bool done = parse(argv, &request, &error) && read_tables(&request, request.files, request.fitted, &error) &&
                read_tables(&request, request.checks, request.checked, &error) && calibrate(&request, &error);
    return done ? EXIT_SUCCESS : cli_fail(error);
}
