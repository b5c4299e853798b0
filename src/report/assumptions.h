/* What a prediction rests on, and how far it can be trusted, in sentences. */
#ifndef RMASIM_REPORT_ASSUMPTIONS_H
#define RMASIM_REPORT_ASSUMPTIONS_H

#include "report/report.h"
#include "report/tally.h"

/* Of strings. */
GPtrArray *assumptions_list(const report_request_t *request, const tally_t *tally);

/* Adds a caveat to the job's source if the uncertainty is large. */
void assumptions_warn(const tally_t *tally);

/* What to do against noise in this run. */
const char *assumptions_cure(const tally_t *tally);

#endif
