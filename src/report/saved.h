/* Reads what --json has written, in this release or an earlier one. */
#ifndef RMASIM_REPORT_SAVED_H
#define RMASIM_REPORT_SAVED_H

#include "report/fields.h"

/* Every field that a summary, a page or a comparison uses has been checked for its type. The file may be gzipped. */
json_t *saved_read(const char *path, GError **error);

#endif
