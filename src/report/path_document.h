/* The critical path and the sensitivities, as the JSON has them. They are null if the path was given up. */
#ifndef RMASIM_REPORT_PATH_DOCUMENT_H
#define RMASIM_REPORT_PATH_DOCUMENT_H

#include "report/page.h"
#include "report/tally.h"

/* Without `has_details` it has only the length and the parts. */
json_t *document_of_path(const tally_t *tally, bool has_details);

json_t *document_of_sensitivity(const tally_t *tally);

#endif
