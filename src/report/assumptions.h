/* What a prediction rests on, and how far it can be trusted, in sentences. */
#ifndef RMASIM_REPORT_ASSUMPTIONS_H
#define RMASIM_REPORT_ASSUMPTIONS_H

#include "base/units.h"
#include "report/report.h"
#include "report/tally.h"

/* Of strings. */
GPtrArray *assumptions_list(const report_request_t *request, const tally_t *tally);

/* A time, with no more digits than the prediction's uncertainty supports. */
unit_text_t assumptions_round(const tally_t *tally, simtime_t time);

/* Adds a caveat to the job's source if the uncertainty is large. */
void assumptions_warn(const tally_t *tally);

/* What to do against noise in this run. */
const char *assumptions_cure(const tally_t *tally);

#endif
