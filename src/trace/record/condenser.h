/* Takes the network's times out of a rank's recorded calls. A loop of tests becomes one wait for what ended it, and a
 * receive from any source gets the source that it had. Both need what comes later, so there are two passes. */
#ifndef RMASIM_TRACE_RECORD_CONDENSER_H
#define RMASIM_TRACE_RECORD_CONDENSER_H

#include "trace/format/entry.h"

typedef struct condenser condenser_t;

condenser_t *condenser_new(void);
void condenser_free(condenser_t *condenser);

/* Give every entry to condenser_survey, and then every one to condenser_apply. */
void condenser_survey(condenser_t *condenser, const entry_t *entry, int64_t index);

/* Returns false if only the entry's computation stays. */
bool condenser_apply(condenser_t *condenser, entry_t *entry, int64_t index);

#endif
