#include "base/output.h"
#include "cli/simulation.h"
#include "trace/replay/trace.h"

static trace_t *open_trace(options_t *options, GError **error)
{
    const char *path = options->arguments[0];
    if (g_strv_length(options->arguments) != 1) {
        (void)refuse(error, "replay takes one trace, after the options; see `rmasim replay --help`");
        return NULL;
    }
    const char *const outputs[] = {options->json, options->html};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        if (output_replaces(outputs[i], path)) {
            (void)refuse(error, "%s is the trace, so it cannot be an output too", path);
            return NULL;
        }
    }
    g_autoptr(trace_t) trace = trace_open(path, error);
    if (!trace)
        return NULL;
    if (options->placement.ranks && options->placement.ranks != trace_ranks(trace)) {
        (void)refuse(error, "-np is %d, but %s has %d ranks", options->placement.ranks, path, trace_ranks(trace));
        return NULL;
    }
    options->placement.ranks = trace_ranks(trace);
    return g_steal_pointer(&trace);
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
    if (!simulation ||
        !simulation_prepare(simulation, trace_source(trace, &simulation->world->setup, false), true, &error) ||
        !simulation_run(simulation, &error) || !simulation_finish(simulation, &error))
        return simulation_fail(simulation, error);
    return EXIT_SUCCESS;
}
