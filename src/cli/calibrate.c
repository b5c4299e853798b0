#include "base/installation.h"
#include "base/output.h"
#include "base/shipped.h"
#include "calibrate/calibration.h"
#include "cli/options.h"
#include "network/routing.h"
#include "platform/rewrite.h"

#include <errno.h>
#include <stdio.h>

enum { DEFAULT_HOSTS = 1024, MAX_BARRIER_RANKS = 1024, UNSTATED = G_MININT };

/* Of bench_work. A fit predicts each row some thousand times, and a check only once. */
enum { MOST_FITTED_WORK = 150000, MOST_CHECKED_WORK = 10000000 };

/* Another profile is chosen only if it leaves less than this share of the misfit, and is no less physical. */
#define CLEARLY_BETTER 0.8

typedef struct {
    char *folder, *profile, *platform;
    char **settings, **checks, **one_host, **files;
    int hosts, cores, barrier_ranks;
    char *platform_path, *profile_path;
    GPtrArray *fitted, *checked; /* tables */
    guint note_count;
    bench_t bench;
} request_t;

static void request_clear(request_t *request)
{
    g_free(request->folder);
    g_free(request->profile);
    g_free(request->platform);
    g_strfreev(request->one_host);
    g_strfreev(request->settings);
    g_strfreev(request->checks);
    g_strfreev(request->files);
    g_free(request->platform_path);
    g_free(request->profile_path);
    g_ptr_array_unref(request->fitted);
    g_ptr_array_unref(request->checked);
    bench_clear(&request->bench);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request_t, request_clear)

static bool check_count(const char *option, int value, int least, int most, GError **error)
{
    return value == UNSTATED || (value >= least && value <= most) ||
           refuse(error, "%s must be from %d to %d", option, least, most);
}

static bool parse(char **argv, request_t *request, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->folder, "Write DIR/platform.xml and DIR/profile.ini",
         "DIR"},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME, &request->profile,
         "Profile to start from; default: the best fit of mpich, openmpi and tcp", "NAME|FILE"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request->settings, "Change a key of the profile before the fit",
         "KEY=VALUE"},
        {"platform", 0, 0, G_OPTION_ARG_FILENAME, &request->platform,
         "Platform whose hosts and topology to keep; default: one switch", "NAME|FILE"},
        {"one-host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->one_host,
         "File of benchmark output that was measured inside one host", "FILE"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->checks,
         "File of benchmark output to predict, but not to fit", "FILE"},
        {"hosts", 0, 0, G_OPTION_ARG_INT, &request->hosts, "Number of hosts, without --platform; default: 1024", "N"},
        {"cores", 0, 0, G_OPTION_ARG_INT, &request->cores,
         "Cores of each host, without --platform; default: the most ranks that a benchmark had on one", "N"},
        {"barrier-ranks", 0, 0, G_OPTION_ARG_INT, &request->barrier_ranks,
         "Ranks that osu_barrier ran on, one on each host; default: 2", "N"},
        {0}};
    g_autoptr(GOptionContext) context =
        cli_options("calibrate", "-o DIR FILE[@LAYOUT]...",
                    "Fits a platform and a profile to what the OSU or the Intel MPI benchmarks printed. A LAYOUT is\n"
                    "HOSTSxRANKS, or what two ranks of a host share: cache, numa, socket or cross-socket.",
                    "  rmasim calibrate --profile openmpi -o mine osu.log --one-host near.log allreduce.log@2x56\n"
                    "  rmasim run -np 64 --platform mine/platform.xml --profile mine/profile.ini ./halo\n");
    g_option_context_set_strict_posix(context, FALSE);
    cli_add_entries(context, entries);
    request->files = cli_parse(context, argv, error);
    if (!request->files)
        return false;
    if (!request->folder || !*request->folder || (!request->files[0] && !request->one_host))
        return refuse(error,
                      "calibrate needs -o DIR and a file of OSU's or IMB's output; see `rmasim calibrate --help`");
    if (request->platform && (request->hosts != UNSTATED || request->cores != UNSTATED))
        return refuse(error, "--platform gives the hosts and their cores, so leave out --hosts and --cores");
    request->platform_path = g_build_filename(request->folder, "platform.xml", NULL);
    request->profile_path = g_build_filename(request->folder, "profile.ini", NULL);
    return check_count("--hosts", request->hosts, 2, PLATFORM_MAX_HOSTS, error) &&
           check_count("--cores", request->cores, 1, PLATFORM_MAX_CORES, error) &&
           check_count("--barrier-ranks", request->barrier_ranks, 2, MAX_BARRIER_RANKS, error);
}

static bool keeps_input(const request_t *request, const char *path, GError **error)
{
    return !(output_replaces(request->platform_path, path) || output_replaces(request->profile_path, path)) ||
           refuse(error, "%s would be replaced by the output: give -o another folder", path);
}

/* A name that exists as it stands has no layout, whatever it holds. */
static bool read_file(const request_t *request, const char *argument, bool is_one_host, GPtrArray *tables,
                      GPtrArray *notes, GError **error)
{
    const char *mark = g_file_test(argument, G_FILE_TEST_EXISTS) ? NULL : strrchr(argument, '@');
    g_autofree char *path = mark ? g_strndup(argument, mark - argument) : g_strdup(argument);
    rank_layout_t layout = {.hosts = is_one_host};
    if (mark && !g_file_test(path, G_FILE_TEST_EXISTS))
        return refuse(error, "%s: %s", argument, g_strerror(ENOENT));
    if (mark && !rank_layout_parse(mark + 1, &layout, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    if (is_one_host && layout.hosts != 1)
        return refuse(error, "--one-host %s: the layout has %d hosts, so leave out --one-host", argument, layout.hosts);
    return keeps_input(request, path, error) && tables_read(path, layout, request->barrier_ranks, tables, notes, error);
}

static bool read_tables(request_t *request, char **files, char **one_host, GPtrArray *tables, GError **error)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (char **file = files; file && *file; file++)
        if (!read_file(request, *file, false, tables, notes, error))
            return false;
    for (char **file = one_host; file && *file; file++)
        if (!read_file(request, *file, true, tables, notes, error))
            return false;
    calibration_screen(tables, tables == request->fitted ? MOST_FITTED_WORK : MOST_CHECKED_WORK, notes);
    for (guint i = 0; i < notes->len; i++)
        fprintf(stderr, "rmasim: %s\n", (char *)notes->pdata[i]);
    request->note_count += notes->len;
    return (!files && !one_host) || tables->len ||
           refuse(error, "found no table to use: give what OSU or IMB printed, from its line '# OSU ... Test' or "
                         "'# Benchmarking' on");
}

static GString *rewrite_platform(const request_t *request, const machine_t *machine, GError **error)
{
    return platform_rewrite(topology_platform(request->bench.topology), machine->profile.net_latency_scale,
                            machine->profile.net_bandwidth_scale, &machine->hardware, error);
}

/* What cannot be written is refused before the fit. */
static bool open_given_platform(request_t *request, GError **error)
{
    g_autofree char *shipped = installation_data_path("platforms");
    g_autofree char *path = shipped_find("platform", request->platform, NULL, shipped, ".xml", error);
    if (!path || !keeps_input(request, path, error) || !bench_init(&request->bench, topology_load(path, error), error))
        return false;
    g_autoptr(GString) trial =
        rewrite_platform(request, &(machine_t){.profile = {.net_latency_scale = 1, .net_bandwidth_scale = 1}}, error);
    return trial != NULL;
}

static const experiment_t *experiment_at(const request_t *request, guint index)
{
    guint fitted = request->fitted->len;
    const table_t *table = index < fitted ? request->fitted->pdata[index] : request->checked->pdata[index - fitted];
    return &table->experiment;
}

static void note_missing_distance(const bench_t *bench, const experiment_t *experiment)
{
    static const hardware_property_t counts[] = {
        [APART_CACHES] = HARDWARE_CACHES, [APART_DOMAINS] = HARDWARE_NUMA_DOMAINS, [APART_SOCKETS] = HARDWARE_SOCKETS};
    hardware_t hardware = bench->hardware;
    hardware_complete(&hardware, bench->cores);
    if (experiment->apart < APART_CACHES || hardware.value[counts[experiment->apart]] > 1)
        return;
    g_autofree char *name = experiment_describe(experiment);
    fprintf(stderr,
            "rmasim: %s: no two cores of the platform's hosts are that far apart, so runs will not have this latency: "
            "give --platform one from `rmasim platform new --%s N`\n",
            name, hardware_rows[counts[experiment->apart]].name);
}

static bool open_bench(request_t *request, GError **error)
{
    guint count = request->fitted->len + request->checked->len;
    int hosts = 2, cores = 1;
    for (guint i = 0; i < count; i++) {
        const experiment_t *experiment = experiment_at(request, i);
        hosts = MAX(hosts, experiment_hosts(experiment));
        if (i < request->fitted->len && bench_uses_host(experiment))
            cores = MAX(cores, experiment->ranks_per_host);
    }
    request->hosts = request->hosts == UNSTATED ? DEFAULT_HOSTS : request->hosts;
    request->cores = request->cores == UNSTATED ? cores : request->cores;
    if (request->platform ? !open_given_platform(request, error)
                          : !bench_init(&request->bench, topology_default(hosts, request->cores, error), error))
        return false;
    for (guint i = 0; i < count; i++) {
        if (!bench_check(&request->bench, experiment_at(request, i), error))
            return false;
        note_missing_distance(&request->bench, experiment_at(request, i));
    }
    return true;
}

static bool prepare_folder(const request_t *request, GError **error)
{
    if (g_mkdir_with_parents(request->folder, 0777) != 0)
        return refuse(error, "%s: %s", request->folder, g_strerror(errno));
    return output_check(request->platform_path, error) && output_check(request->profile_path, error);
}

static bool turns_direct_off(const request_t *request)
{
    for (char **setting = request->settings; setting && *setting; setting++)
        if (g_regex_match_simple("^\\s*shm\\.direct\\s*=", *setting, 0, 0))
            return false;
    return calibration_rules_out_direct(request->fitted);
}

static bool load_base(const request_t *request, const char *name, profile_t *base, GError **error)
{
    if (!options_load_profile(base, name, request->settings, NULL, error))
        return false;
    base->net_latency_scale = base->net_bandwidth_scale = 1;
    if (base->shm_direct == DIRECT_ALLOCATED_OR_SELF && turns_direct_off(request))
        base->shm_direct = DIRECT_SELF_TRANSFERS;
    return true;
}

static bool is_physical(const bench_t *bench, const calibration_t *calibration)
{
    g_autoptr(GPtrArray) doubts = calibration_doubts(bench, calibration);
    return doubts->len == 0;
}

/* Fits each profile that may be meant, and keeps the best. */
static bool fit(const request_t *request, const bench_t *bench, calibration_t *best, const char **name_p,
                GError **error)
{
    const char *given[] = {request->profile, NULL}, *usual[] = {"mpich", "openmpi", "tcp", NULL};
    for (const char **name = request->profile ? given : usual; *name; name++) {
        profile_t base;
        g_auto(calibration_t) calibration = {0};
        if (!load_base(request, *name, &base, error) || !prepare_folder(request, error) ||
            !calibration_fit(bench, &base, request->fitted, &calibration, error))
            return false;
        if (best->unknowns && (calibration.misfit > CLEARLY_BETTER * best->misfit ||
                               is_physical(bench, &calibration) < is_physical(bench, best)))
            continue;
        calibration_clear(best);
        *best = calibration;
        calibration.unknowns = NULL;
        *name_p = *name;
    }
    return true;
}

/* A profile that is the user's own file may change or move, so the new one then stands alone. */
static bool write_files(const request_t *request, const calibration_t *calibration, const char *name,
                        const GPtrArray *doubts, GError **error)
{
    const char *parent = g_file_test(name, G_FILE_TEST_IS_REGULAR) ? "ideal" : name;
    profile_t inherited;
    if (!options_load_profile(&inherited, parent, NULL, NULL, error))
        return false;
    g_autoptr(GString) platform =
        request->platform ? rewrite_platform(request, &calibration->machine, error) : g_string_new(NULL);
    if (!platform)
        return false;
    if (!request->platform)
        calibration_write_platform(platform, &request->bench, calibration, request->fitted, request->hosts,
                                   request->cores);
    g_autoptr(GString) profile = g_string_new(NULL);
    for (guint i = 0; i < doubts->len; i++)
        g_string_append_printf(profile, "# Warning: %s.\n", (char *)doubts->pdata[i]);
    calibration_write_profile(profile, calibration, parent, &inherited, request->fitted);
    return output_write(request->platform_path, platform, error) && output_write(request->profile_path, profile, error);
}

/* They come last, where the tables do not scroll them away. */
static void print_doubts(const request_t *request, const GPtrArray *doubts)
{
    for (guint i = 0; i < doubts->len; i++)
        fprintf(stderr, "rmasim: %s\n", (char *)doubts->pdata[i]);
    if (doubts->len)
        fputs("rmasim: check where the ranks ran (--one-host, FILE@LAYOUT), and that --profile is your library's\n",
              stderr);
    if (request->note_count)
        fprintf(stderr, "rmasim: before you rely on this fit, read the %u note%s on its input, above the tables\n",
                request->note_count, request->note_count == 1 ? "" : "s");
}

static bool calibrate(request_t *request, GError **error)
{
    const bench_t *bench = &request->bench;
    g_auto(calibration_t) calibration = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = NULL;
    if (!open_bench(request, error) || !fit(request, bench, &calibration, &name, error) ||
        !calibration_compare(text, bench, &calibration, request->fitted, "fitted", error) ||
        !calibration_compare(text, bench, &calibration, request->checked, "not fitted", error))
        return false;
    g_autoptr(GPtrArray) doubts = calibration_doubts(bench, &calibration);
    if (!write_files(request, &calibration, name, doubts, error))
        return false;
    calibration_list_keys(text, bench, &calibration, request->fitted);
    if (calibration.machine.profile.shm_direct == DIRECT_SELF_TRANSFERS && turns_direct_off(request))
        g_string_append(
            text, "\nA put inside a host takes as long as messages would, so this build of the library does not "
                  "reach\nother ranks' windows by loads and stores. The profile has shm.direct=self-transfers.\n");
    g_string_append_printf(text, "\nThe protocols are those of %s%s.\nWrote %s and %s.\n", name,
                           request->profile ? "" : ", as no other profile fits clearly better; --profile chooses",
                           request->platform_path, request->profile_path);
    fputs(text->str, stdout);
    (void)fflush(stdout);
    print_doubts(request, doubts);
    return true;
}

int cli_calibrate(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(request_t) request = {
        .hosts = UNSTATED, .cores = UNSTATED, .barrier_ranks = 2, .fitted = tables_new(), .checked = tables_new()};
    bool done = parse(argv, &request, &error) &&
                read_tables(&request, request.files, request.one_host, request.fitted, &error) &&
                read_tables(&request, request.checks, NULL, request.checked, &error) && calibrate(&request, &error);
    return done ? EXIT_SUCCESS : cli_fail(error);
}
