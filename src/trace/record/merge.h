/* Makes one trace of the parts that the recorder has left in a folder. */
#ifndef RMASIM_TRACE_RECORD_MERGE_H
#define RMASIM_TRACE_RECORD_MERGE_H

#include "base/error.h"
#include "sites/ownership.h"

typedef enum { MERGE_DONE, MERGE_BAD_PARTS, MERGE_NOT_WRITTEN } merge_outcome_t;

/* Writes nothing unless every rank's part is whole. Sites get their source lines if the program is still there. */
merge_outcome_t merge_parts(const char *folder, const char *path, code_patterns_t *patterns, int *ranks_p,
                            GError **error);

/* Removes the recorder's files, and then the folder. */
void merge_remove_parts(const char *folder);

#endif
