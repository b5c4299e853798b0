/* Finds accesses that conflict, and that MPI's rules leave unordered. It only observes a job. docs/races.md has the
 * rules.
 *
 * An access begins after all that its strand knows of, and an operation also after the lock or the post that lets it
 * in. It ends with a stamp: a load or a store at once, an operation in the call that completes it. Two accesses are
 * ordered if one begins with the knowledge of the other's end. Each is checked against the history of those that came
 * before it in this run, and none can be ordered before one of those. */
#ifndef RMASIM_ANALYSIS_RACES_RACES_H
#define RMASIM_ANALYSIS_RACES_RACES_H

#include "analysis/races/suppressions.h"
#include "engine/job.h"

#include <jansson.h>

typedef struct races races_t;

/* Before the job's source starts its ranks. The suppressions must outlast it, and may be NULL. */
races_t *races_new(job_t *job, const suppressions_t *suppressions);
void races_free(races_t *races);

/* Once the job has ended or failed: the `races` of the JSON document, which it keeps. It adds the source's caveats. */
json_t *races_finish(races_t *races);

/* Then: the text report, for g_free. If `is_brief`, that is empty unless there are races. */
char *races_word(const races_t *races, bool is_brief);

/* The part of that text which describes the first races, from the JSON alone. */
GString *races_word_list(const json_t *list);

#endif
