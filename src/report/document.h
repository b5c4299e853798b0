/* The results as JSON. docs/reports.md describes the layout. */
#ifndef RMASIM_REPORT_DOCUMENT_H
#define RMASIM_REPORT_DOCUMENT_H

#include "report/page.h"
#include "report/report.h"
#include "report/tally.h"

/* It rises when a field changes its meaning or goes, and not when one is added. */
enum { DOCUMENT_FORMAT = 1 };

/* The summary and the pages are made from it. It has as much as the tally has gathered: under DETAIL_SUMMARY only what
 * the summary needs, and under DETAIL_PAGE the timeline too. */
json_t *document_make(const report_request_t *request, const tally_t *tally);

/* Of a run that did not end. It lacks the fields that only a whole run has, so that no script can take it for one. */
json_t *document_make_partial(const report_request_t *request, const tally_t *tally, const char *reason,
                              char **findings);

#endif
