/* What a report says of calls whose user's code has no names, or was not found. */
#ifndef RMASIM_REPORT_UNNAMED_H
#define RMASIM_REPORT_UNNAMED_H

#include "report/tally.h"

/* Adds sentences, for g_free: how the costliest calls of a stripped program split by their callers, and what would give
 * the missing names. */
void unnamed_explain(const tally_t *tally, GPtrArray *sentences);

#endif
