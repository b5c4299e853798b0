/* A trace as a source of commands. Opening it reads and checks every line, and sorts them by rank into a temporary
 * file. Memory then depends on the ranks, and not on the length. */
#ifndef RMASIM_TRACE_REPLAY_TRACE_H
#define RMASIM_TRACE_REPLAY_TRACE_H

#include "engine/job.h"

enum { TRACE_MAX_RANKS = 1 << 22 };

typedef struct trace trace_t;

/* Takes our format, SimGrid's time-independent one, or SimGrid's list of such files. */
trace_t *trace_open(const char *path, GError **error);
void trace_free(trace_t *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_t, trace_free)

/* SimGrid's format may not say which requests a waitall is for. If the guess leads to a deadlock, try the other. */
bool trace_has_guessed(const trace_t *trace);
trace_t *trace_open_with_other_guess(const char *path, GError **error);

int trace_ranks(const trace_t *trace);

/* For one job, whose setup must have its profile and topology. The source lasts as long as the trace.
 *
 * With `loops` the job never ends: in place of MPI_Finalize, ranks meet in a barrier, free what they have left, and
 * begin again. The job fails if such an iteration takes no time. */
source_t *trace_source(trace_t *trace, const job_setup_t *setup, bool loops);

/* Whether it is SMPI's, and has collectives that may have been on other communicators. */
bool trace_assumes_world(const trace_t *trace);

#endif
