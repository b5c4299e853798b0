/* One simulation, from the options to the outputs. `run` and `replay` differ only in the source. */
#ifndef RMASIM_CLI_SIMULATION_H
#define RMASIM_CLI_SIMULATION_H

#include "cli/options.h"
#include "engine/world.h"
#include "report/otf2/export.h"
#include "report/report.h"
#include "trace/record/capture.h"
#include "trace/replay/trace.h"

typedef struct {
    const options_t *options;
    profile_t profile;
    GPtrArray *overrides;
    topology_t *topology;
    world_t *world;
    job_t *job;
    trace_t *background_trace; /* NULL without --background, */
    job_t *background;         /* and so is this */
    bool background_failed;
    bool has_failed;   /* the job itself, as it ran */
    bool is_cut_short; /* by a deadlock, a limit or an interrupt */
    int interrupt;     /* its signal, or 0 */
    suppressions_t *suppressions;
    races_t *races; /* NULL without --races */
    report_t *report;
    capture_t *capture;
    export_t *exporter;
} simulation_t;

/* Loads the profile and the platform, and places options->placement.ranks ranks. */
simulation_t *simulation_new(const options_t *options, GError **error);
void simulation_free(simulation_t *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(simulation_t, simulation_free)

/* Drops the job and its outputs unwritten, so that another can be prepared. */
bool simulation_renew(simulation_t *simulation, GError **error);

/* Makes the job and its outputs. Nothing is asked of the source yet. */
bool simulation_prepare(simulation_t *simulation, source_t *source, bool replayed, GError **error);

bool simulation_run(simulation_t *simulation, GError **error);

/* Prints the summary, and writes the files. */
bool simulation_finish(simulation_t *simulation, GError **error);

/* Then, or once it has failed: prints its races, if they were asked for. Returns STATUS_RACES if there are any, and
 * else `status`. */
int simulation_tell_races(const simulation_t *simulation, int status);

/* Prints the error with what the job has found, and returns the exit status. A job that was cut short leaves a partial
 * report, and an interrupt then ends the process. The source must still be there. */
int simulation_fail(const simulation_t *simulation, const GError *error);

#endif
