/* Takes the network's times out of a rank's recorded calls. A loop of tests becomes one wait for what ended it, and a
 * receive from any source gets the source that it had. Both need what comes later, so there are two passes. */
#ifndef RMASIM_TRACE_FOLD_H
#define RMASIM_TRACE_FOLD_H

#include "trace/entry.h"

typedef struct fold fold_t;

fold_t *fold_new(void);
void fold_free(fold_t *fold);

/* Give every entry to fold_survey, and then every one to fold_apply. */
void fold_survey(fold_t *fold, const entry_t *entry, int64_t index);

/* Returns false if only the entry's computation stays. */
bool fold_apply(fold_t *fold, entry_t *entry, int64_t index);

#endif
