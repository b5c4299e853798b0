#include "cli/passes.h"

#include "base/output.h"
#include "cli/backstage.h"
#include "cli/carriers.h"
#include "cli/simulation.h"
#include "live/live.h"

#include <stdio.h>

typedef struct {
    const options_t *options;
    const run_request_t *request;
    measuring_t measuring;
    live_t *live; /* outlasts the job */
    simulation_t *simulation;
} passes_t;

static void passes_clear(passes_t *passes)
{
    g_clear_pointer(&passes->simulation, simulation_free);
    g_clear_pointer(&passes->live, live_free);
    g_clear_pointer(&passes->measuring.kept, kept_free);
    g_clear_pointer(&passes->measuring.factors, factors_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(passes_t, passes_clear)

static bool check_files(const options_t *options, GError **error)
{
    const char *const outputs[] = {options->keep_computation, options->json, options->html, options->record,
                                   options->perfetto};
    const char *const others[] = {options->json,     options->html,         options->record,  options->platform,
                                  options->hostfile, options->arguments[0], options->profile, options->background,
                                  options->otf2,     options->perfetto};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (output_replaces(outputs[i], options->computation) || output_replaces(outputs[i], options->factors))
            return refuse(error, "cannot write %s: it is an input of this run; choose another name", outputs[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (output_replaces(options->keep_computation, others[i]))
            return refuse(error, "--keep-computation would replace %s: choose another name", others[i]);
    return !options->keep_computation || output_check(options->keep_computation, error);
}

static bool load(passes_t *passes, GError **error)
{
    const options_t *options = passes->options;
    measuring_t *measuring = &passes->measuring;
    if (!check_files(options, error) ||
        (options->factors && !(measuring->factors = factors_read(options->factors, error))))
        return false;
    measuring->is_raw = options->is_raw;
    measuring->reuses = options->computation;
    if (measuring->reuses)
        return (measuring->kept = kept_read(options->computation, options->placement.ranks, error));
    if (options->keep_computation || passes->request->passes > 1)
        measuring->kept = kept_new(options->placement.ranks);
    return true;
}

static bool prepare(passes_t *passes, GError **error)
{
    if (passes->live) {
        bool is_renewed = simulation_renew(passes->simulation, error);
        g_clear_pointer(&passes->live, live_free);
        if (!is_renewed)
            return false;
    }
    passes->measuring.pass++;
    const job_setup_t *setup = &passes->simulation->world->setup;
    carrier_t *carrier = carriers_new(setup->ranks, error);
    if (!carrier)
        return false;
    passes->live = live_new(setup, carrier, passes->request->exact, &passes->measuring, passes->request->patterns);
    live_source(passes->live)->is_lenient = passes->request->is_lenient;
    return simulation_prepare(passes->simulation, live_source(passes->live), false, error);
}

/* Ranks that run side by side slow each other, in the caches or as threads of one core, and would do so in every pass.
 * So every second pass, counted from the last, has half of the cores. */
static cores_t cores_of_pass(const passes_t *passes)
{
    int later = passes->measuring.reuses ? 0 : passes->request->passes - passes->measuring.pass;
    return later % 2 == 0 ? ALL_CORES : later % 4 == 1 ? FIRST_HALF_OF_CORES : SECOND_HALF_OF_CORES;
}

/* A program that fails after MPI_Finalize has still been simulated to its end. */
static bool run(passes_t *passes, GError **late_failure, GError **error)
{
    const run_request_t *request = passes->request;
    program_t program = request->program;
    program.cores = cores_of_pass(passes);
    if (!live_start(passes->live, passes->simulation->job, &program, request->fold_bytes, error))
        return false;
    if (!simulation_run(passes->simulation, error)) {
        live_abandon(passes->live, error);
        return false;
    }
    live_finish(passes->live, late_failure);
    return true;
}

static bool run_backstage(passes_t *passes, GError **error)
{
    backstage_t backstage;
    if (!backstage_enter(&backstage, error))
        return false;
    bool has_ended = run(passes, NULL, error);
    backstage_leave(&backstage, !has_ended);
    if (!has_ended && backstage.input_offset < 0)
        fputs("rmasim: only the last pass reads a pipe or a terminal; a program that needs input must get a file\n",
              stderr);
    return has_ended;
}

int passes_run(const options_t *options, const run_request_t *request)
{
    g_autoptr(GError) error = NULL, late_failure = NULL;
    g_auto(passes_t) passes = {.options = options, .request = request};
    if (!load(&passes, &error) || !(passes.simulation = simulation_new(options, &error)))
        return cli_fail(error);
    /* A run may add to what it has read. */
    uint64_t digest_as_read = passes.measuring.reuses ? kept_digest(passes.measuring.kept) : 0;
    for (int left = passes.measuring.reuses ? 1 : request->passes; left > 0; left--) {
        if (!prepare(&passes, &error))
            return cli_fail(error);
        if (!(left > 1 ? run_backstage(&passes, &error) : run(&passes, &late_failure, &error)))
            return simulation_fail(passes.simulation, error);
    }
    code_patterns_warn(request->patterns);
    report_set_computation_digest(passes.simulation->report,
                                  options->keep_computation ? kept_digest(passes.measuring.kept) : digest_as_read);
    /* One output that fails does not cost the others. */
    int status = EXIT_SUCCESS;
    if (options->keep_computation && !kept_write(passes.measuring.kept, options->keep_computation, &error))
        status = cli_fail(error);
    g_clear_error(&error);
    if (!simulation_finish(passes.simulation, &error))
        status = cli_fail(error);
    return simulation_tell_races(passes.simulation, late_failure ? cli_fail(late_failure) : status);
}
