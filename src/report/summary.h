/* The text for a terminal. It knows a run only by its document, so that a saved run gives the same. */
#ifndef RMASIM_REPORT_SUMMARY_H
#define RMASIM_REPORT_SUMMARY_H

#include "report/fields.h"

/* For g_free. `is_saved` adds what a run prints beside its summary: why it was cut short, and its races. */
char *summary_make(const json_t *document, bool is_saved);

/* Appends a line. Names come from the user's program and files, and cannot steer the terminal through it. */
G_GNUC_PRINTF(2, 3) void summary_add_line(GString *text, const char *format, ...);

#endif
