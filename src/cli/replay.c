#include "base/output.h"
#include "cli/simulation.h"
#include "trace/replay/trace.h"

#include <elf.h>

static bool is_program(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file && g_mapped_file_get_length(file) >= SELFMAG &&
           memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) == 0;
}

static trace_t *open_trace(options_t *options, GError **error)
{
    const char *path = options->arguments[0];
    if (g_strv_length(options->arguments) != 1) {
        (void)refuse(error, "replay takes one trace, after the options; see `rmasim replay --help`");
        return NULL;
    }
    const char *const outputs[] = {options->json, options->html, options->perfetto};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        if (output_replaces(outputs[i], path)) {
            (void)refuse(error, "%s is the trace, so it cannot be an output too: give the output another name", path);
            return NULL;
        }
    }
    g_autoptr(trace_t) trace = trace_open(path, error);
    if (!trace) {
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_program(path)) {
            g_clear_error(error);
            (void)refuse(error, "%s is a program: simulate it with `rmasim run`, whose --record writes a trace", path);
        }
        return NULL;
    }
    if (options->placement.ranks && options->placement.ranks != trace_ranks(trace)) {
        (void)refuse(error,
                     "-np is %d, but %s has %d ranks, and a trace replays only on its own: leave out -np, or record "
                     "the program again with `rmasim run -np %d --record`",
                     options->placement.ranks, path, trace_ranks(trace), options->placement.ranks);
        return NULL;
    }
    options->placement.ranks = trace_ranks(trace);
    return g_steal_pointer(&trace);
}

static bool play(simulation_t *simulation, trace_t *trace, GError **error)
{
    return simulation_prepare(simulation, trace_source(trace, &simulation->world->setup, false), true, error) &&
           simulation_run(simulation, error);
}

/* The program that SMPI traced has ended, so a deadlock shows that the trace was read with a wrong guess. */
static bool play_either_guess(simulation_t *simulation, trace_t **trace_p, GError **error)
{
    if (play(simulation, *trace_p, error))
        return true;
    if (!simulation->job->is_deadlocked)
        return false;
    if (!trace_has_guessed(*trace_p)) {
        if (trace_assumes_world(*trace_p))
            g_prefix_error(error, "SMPI's trace has no communicators, so each collective is taken to be of all ranks. "
                                  "If one was not, record the program with `rmasim run --record`: ");
        return false;
    }
    g_clear_error(error);
    bool is_renewed = simulation_renew(simulation, error);
    g_clear_pointer(trace_p, trace_free);
    if (!is_renewed || !(*trace_p = trace_open_with_other_guess(simulation->options->arguments[0], error)))
        return false;
    if (play(simulation, *trace_p, error))
        return true;
    g_prefix_error(error,
                   "SMPI's trace does not say which requests each waitall is for, and neither the oldest nor the "
                   "newest will do; record the program with `rmasim run --record`: ");
    return false;
}

int cli_replay(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(options_t) options = {0};
    g_autoptr(GOptionContext) context =
        cli_options("replay", "TRACE",
                    "Replays a trace on a simulated cluster. It is rmasim's own, plain or gzipped, or the list\n"
                    "that `smpirun -trace-ti` writes. The trace gives the number of ranks.",
                    "  rmasim run -np 64 --record halo.trace ./halo\n"
                    "  rmasim replay --platform fat-tree --ppn 4 halo.trace\n"
                    "  rmasim replay --set net.latency-scale=2 --compute none --json slow.json halo.trace\n");
    g_autoptr(trace_t) trace = options_parse(context, argv, &options, &error) ? open_trace(&options, &error) : NULL;
    g_autoptr(simulation_t) simulation = trace ? simulation_new(&options, &error) : NULL;
    if (!simulation || !play_either_guess(simulation, &trace, &error) || !simulation_finish(simulation, &error))
        return simulation_fail(simulation, error);
    return simulation_tell_races(simulation, EXIT_SUCCESS);
}
