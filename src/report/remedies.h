/* What a user can do about a cost. */
#ifndef RMASIM_REPORT_REMEDIES_H
#define RMASIM_REPORT_REMEDIES_H

#include "report/costs.h"

/* For g_free. It is NULL if no remedy applies. */
char *remedy_of_cost(const cost_t *cost, const root_t *root, const tally_t *tally);

#endif
