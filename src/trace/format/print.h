/* From an entry to the lines of a trace. */
#ifndef RMASIM_TRACE_FORMAT_PRINT_H
#define RMASIM_TRACE_FORMAT_PRINT_H

#include "trace/format/entry.h"

#include <glib.h>

void print_header(GString *text, int version, int ranks);
void print_caveat(GString *text, const char *sentence);

/* Its computation, if any, and then its own line, if traces have one. `site` may be NULL. Returns whether it
 * has a line. */
bool print_entry(GString *text, int rank, const entry_t *entry, const char *site);

#endif
