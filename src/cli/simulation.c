#include "cli/simulation.h"

#include "base/deadline.h"
#include "base/output.h"
#include "base/shipped.h"
#include "command/calls.h"
#include "rma/rma.h"

#include <stdio.h>

static topology_t *load_topology(const options_t *options, int background_ranks, GError **error)
{
    if (!options->platform) {
        int per_host = MAX(1, options->placement.ranks_per_host);
        int hosts = (options->placement.ranks + per_host - 1) / per_host + (background_ranks + per_host - 1) / per_host;
        return topology_default(hosts, MIN(per_host, PLATFORM_MAX_CORES), error);
    }
    g_autofree char *shipped = installation_data_path("platforms");
    g_autofree char *path = shipped_find("platform", options->platform, NULL, shipped, ".xml", error);
    return path ? topology_load(path, error) : NULL;
}

/* Like the job's own, except that a host file is taken as it stands. */
static placement_request_t background_placement(const simulation_t *simulation)
{
    placement_request_t placement = simulation->options->placement;
    placement.ranks = simulation->background_trace ? trace_ranks(simulation->background_trace) : 0;
    placement.hostfile = simulation->options->background_hostfile;
    placement.order = placement.hostfile ? PLACEMENT_BLOCK : placement.order;
    return placement;
}

static bool open_background(simulation_t *simulation, GError **error)
{
    const char *path = simulation->options->background;
    return !path || (simulation->background_trace = trace_open(path, error));
}

static bool make_world(simulation_t *simulation, GError **error)
{
    const options_t *options = simulation->options;
    world_request_t request = {.profile = &simulation->profile,
                               .overrides =
                                   simulation->overrides->len > 1 ? (char **)simulation->overrides->pdata : NULL,
                               .topology = simulation->topology,
                               .placement = options->placement,
                               .background = background_placement(simulation)};
    simulation->world = world_new(&request, error);
    if (!simulation->world)
        return false;
    simulation->world->setup.computes = options->computes;
    simulation->world->setup.time_limit = simtime_from_seconds(options->time_limit);
    return true;
}

static bool read_suppressions(simulation_t *simulation, GError **error)
{
    const options_t *options = simulation->options;
    const char *path = options->race_suppressions, *const outputs[] = {options->json, options->html, options->perfetto,
                                                                       options->record, options->keep_computation};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (output_replaces(outputs[i], path))
            return refuse(error, "cannot write %s: it is an input of this run; choose another name", path);
    return !path || (simulation->suppressions = suppressions_read(path, error));
}

simulation_t *simulation_new(const options_t *options, GError **error)
{
    g_autoptr(simulation_t) simulation = g_new0(simulation_t, 1);
    simulation->options = options;
    simulation->overrides = g_ptr_array_new_with_free_func(g_free);
    if (!options_load_profile(&simulation->profile, options->profile, options->settings, simulation->overrides, error))
        return NULL;
    g_ptr_array_add(simulation->overrides, NULL);
    if (!open_background(simulation, error) || !read_suppressions(simulation, error))
        return NULL;
    simulation->topology = load_topology(options, background_placement(simulation).ranks, error);
    return simulation->topology && make_world(simulation, error) ? g_steal_pointer(&simulation) : NULL;
}

static void clear_world(simulation_t *simulation)
{
    g_clear_pointer(&simulation->capture, capture_free);
    g_clear_pointer(&simulation->exporter, export_free);
    g_clear_pointer(&simulation->report, report_free);
    g_clear_pointer(&simulation->races, races_free);
    g_clear_pointer(&simulation->job, job_free);
    g_clear_pointer(&simulation->background, job_free);
    g_clear_pointer(&simulation->background_trace, trace_free);
    g_clear_pointer(&simulation->world, world_free);
}

bool simulation_renew(simulation_t *simulation, GError **error)
{
    clear_world(simulation);
    return open_background(simulation, error) && make_world(simulation, error);
}

void simulation_free(simulation_t *simulation)
{
    clear_world(simulation);
    g_clear_pointer(&simulation->topology, topology_free);
    g_clear_pointer(&simulation->suppressions, suppressions_free);
    g_ptr_array_unref(simulation->overrides);
    g_free(simulation);
}

static bool prepare_traces(simulation_t *simulation, GError **error)
{
    const options_t *options = simulation->options;
    const char *const others[] = {options->json,         options->html,       options->otf2,
                                  options->platform,     options->hostfile,   options->profile,
                                  options->arguments[0], options->background, options->background_hostfile,
                                  options->perfetto};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (output_replaces(options->record, others[i]))
            return refuse(error, "--record would replace %s: give the trace another name", others[i]);
    return (!options->record || (simulation->capture = capture_new(simulation->job, options->record, error))) &&
           (!options->otf2 || (simulation->exporter = export_new(simulation->job, options->otf2, error)));
}

static void start_background(simulation_t *simulation)
{
    job_setup_t setup = world_background_setup(simulation->world);
    setup.source = trace_source(simulation->background_trace, &setup, true);
    simulation->background = job_new(&setup);
    rma_install(simulation->background);
    job_watch(simulation->background);
    job_watch(simulation->job);
}

/* A background job that fails or sticks has not been the load that was asked for, so its error is the run's. */
static bool check_background(simulation_t *simulation, GError **error)
{
    job_fail_if_stuck(simulation->background);
    if (!simulation->background->error)
        return true;
    g_clear_error(error);
    job_run(simulation->background, error);
    g_prefix_error(error, "the background job: ");
    simulation->background_failed = true;
    return false;
}

bool simulation_prepare(simulation_t *simulation, source_t *source, bool replayed, GError **error)
{
    const options_t *options = simulation->options;
    simulation->world->setup.source = source;
    simulation->job = job_new(&simulation->world->setup);
    rma_install(simulation->job);
    if (simulation->background_trace)
        start_background(simulation);
    if (options->races)
        simulation->races = races_new(simulation->job, simulation->suppressions);
    report_request_t request = {.command = options->arguments,
                                .races = simulation->races,
                                .replayed = replayed,
                                .platform = options->platform,
                                .profile = options->profile,
                                .background = options->background,
                                .settings = options->settings,
                                .computation = options->computation ? options->computation : options->keep_computation,
                                .placement = options->placement,
                                .factors = options->factors,
                                .carrier = options->carrier,
                                .carrier_reason = options->carrier_reason,
                                .quiet = options->quiet,
                                .json = options->json,
                                .html = options->html,
                                .perfetto = options->perfetto,
                                .saves_timeline = options->saves_timeline};
    simulation->report = report_new(&request, simulation->job, error);
    return simulation->report && prepare_traces(simulation, error);
}

bool simulation_run(simulation_t *simulation, GError **error)
{
    deadline_set(simulation->options->wall_limit, &simulation->job->events->stopped);
    deadline_catch_interrupts();
    bool done = job_run(simulation->job, error);
    simulation->interrupt = deadline_release_interrupts();
    deadline_set(0, NULL);
    if (simulation->interrupt && done)
        deadline_die_of(simulation->interrupt);
    done = (!simulation->background || simulation->interrupt || check_background(simulation, error)) && done;
    simulation->has_failed = !done && !simulation->background_failed;
    simulation->is_cut_short = simulation->has_failed && (*error)->code == STATUS_STUCK;
    return done;
}

bool simulation_finish(simulation_t *simulation, GError **error)
{
    return report_finish(simulation->report, error) &&
           (!simulation->capture || capture_finish(simulation->capture, error)) &&
           (!simulation->exporter || export_finish(simulation->exporter, error));
}

static bool has_races(const simulation_t *simulation)
{
    return simulation->races && json_array_size(races_finish(simulation->races)) > 0;
}

int simulation_tell_races(const simulation_t *simulation, int status)
{
    if (!simulation->races)
        return status;
    int final_status = has_races(simulation) ? STATUS_RACES : status;
    g_autofree char *text = races_word(simulation->races, simulation->options->quiet || status != EXIT_SUCCESS);
    (void)fputs(text, stderr);
    return final_status;
}

static bool is_alike(const finding_t *finding, const finding_t *other)
{
    return finding->call == other->call && finding->site == other->site && g_str_equal(finding->text, other->text);
}

/* Adds a line for findings[first], together with those that follow it and say the same. Returns how many that is. */
static guint word_finding(const job_t *job, guint first, GStrvBuilder *lines)
{
    const finding_t *findings = (const finding_t *)job->findings->data, *finding = &findings[first];
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = first; i < job->findings->len && is_alike(finding, &findings[i]); i++)
        g_array_append_val(ranks, findings[i].rank);

    source_t *source = job->setup.source;
    const char *site = source->site_name ? source->site_name(source, finding->site) : NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    job_list_ranks(line, ranks);
    if (finding->call != CALL_NONE)
        g_string_append_printf(line, ", %s", call_name(finding->call));
    const char *beneath = call_path_beneath(source_path(source, finding->site));
    if (beneath)
        g_string_append_printf(line, "%s %s", finding->call == CALL_NONE ? ", in" : " in", beneath);
    g_autofree char *location = !site && source->locate ? source->locate(source, finding->rank) : NULL;
    if (site || location)
        g_string_append_printf(line, "%s at %s", site || ranks->len == 1 ? "" : ", the first", site ? site : location);
    g_string_append_printf(line, ": %s", finding->text);
    g_strv_builder_add(lines, line->str);
    return ranks->len;
}

/* For g_strfreev. */
static char **word_findings(const job_t *job)
{
    const int most_lines = 24;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    guint worded = 0;
    for (int line = 0; worded < job->findings->len && line < most_lines; line++)
        worded += word_finding(job, worded, lines);
    g_autofree char *rest = g_strdup_printf("and %u more ranks", job->findings->len - worded);
    if (worded < job->findings->len)
        g_strv_builder_add(lines, rest);
    return g_strv_builder_end(lines);
}

int simulation_fail(const simulation_t *simulation, const GError *error)
{
    if (!simulation || !simulation->job)
        return cli_fail(error);
    /* A terminal sends Ctrl-C to the ranks too, whose death is then no news. */
    GError shown = *error;
    if (simulation->interrupt && error->code != STATUS_STUCK)
        shown.message = (char *)deadline_describe_interrupt(simulation->interrupt);
    int status = cli_fail(&shown);
    g_auto(GStrv) findings = word_findings(simulation->background_failed ? simulation->background : simulation->job);
    for (char **line = findings; *line; line++)
        fprintf(stderr, "  %s\n", *line);

    /* After a deadlock or a crash the findings are what matters, and a summary would push them off the screen. */
    bool was_stopped = simulation->interrupt || (simulation->is_cut_short && status == STATUS_STUCK);
    cut_short_t cut = {shown.message, findings, .prints_summary = was_stopped && !simulation->job->is_deadlocked};
    g_autoptr(GError) failure = NULL;
    if ((was_stopped || (simulation->has_failed && has_races(simulation))) &&
        !report_finish_partial(simulation->report, cut, &failure))
        fprintf(stderr, "The partial report is lost: %s\n", failure->message);
    status = simulation_tell_races(simulation, status);
    if (simulation->interrupt)
        deadline_die_of(simulation->interrupt);
    return status;
}
