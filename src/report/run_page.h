/* The page of one run. Like the summary, it is made from the document alone. */
#ifndef RMASIM_REPORT_RUN_PAGE_H
#define RMASIM_REPORT_RUN_PAGE_H

#include "report/fields.h"

bool run_page_write(const char *path, json_t *document, GError **error);

#endif
