/* The results as JSON. docs/reports.md describes the layout. */
#ifndef RMASIM_REPORT_DOCUMENT_H
#define RMASIM_REPORT_DOCUMENT_H

#include "report/page.h"
#include "report/report.h"
#include "report/tally.h"

/* It rises when a field changes its meaning or goes, and not when one is added. */
enum { DOCUMENT_FORMAT = 1 };

/* Under DETAIL_PAGE it has the timeline in place of the figures for each rank, and shorter lists. */
json_t *document_make(const report_request_t *request, const tally_t *tally, detail_t detail);

#endif
