/* The text for a terminal. It knows a run only by its document, so that a saved run gives the same. */
#ifndef RMASIM_REPORT_SUMMARY_H
#define RMASIM_REPORT_SUMMARY_H

#include "report/fields.h"

/* For g_free. `with_findings` says why a partial run stopped. */
char *summary_make(const json_t *document, bool with_findings);

/* Appends a line. Names come from the user's program and files, and cannot steer the terminal through it. */
G_GNUC_PRINTF(2, 3) void summary_add_line(GString *text, const char *format, ...);

#endif
