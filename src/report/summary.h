#ifndef RMASIM_REPORT_SUMMARY_H
#define RMASIM_REPORT_SUMMARY_H

#include "report/report.h"
#include "report/tally.h"

/* The text for a terminal, for g_free. */
char *summary_make(const report_request_t *request, const tally_t *tally);

#endif
