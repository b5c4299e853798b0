/* Collects what ranks did, in simulation or on a cluster, and writes it as a trace. */
#ifndef RMASIM_TRACE_RECORD_RECORDING_H
#define RMASIM_TRACE_RECORD_RECORDING_H

#include "engine/source.h"
#include "trace/format/entry.h"

typedef struct recording recording_t;

recording_t *recording_new(int ranks, GError **error);
void recording_free(recording_t *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_t, recording_free)

/* Each rank's entries come in order. A test that finds nothing is a COMMAND_POLL, and an ENTRY_COMPLETION follows the
 * receive that it is about. A split's `peer` is the rank's place in the new communicator. */
bool recording_add(recording_t *recording, int rank, const entry_t *entry, GError **error);

/* Says it once. */
void recording_add_caveat(recording_t *recording, const char *sentence);

/* Gzipped if the path ends in .gz. `origin` names the sites. The file appears whole or not at all. */
bool recording_write(recording_t *recording, const char *path, source_t *origin, GError **error);

#endif
