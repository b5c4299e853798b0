/* A cost in plain words. */
#ifndef RMASIM_REPORT_SENTENCES_H
#define RMASIM_REPORT_SENTENCES_H

#include "report/costs.h"

/* For g_free. */
char *sentence_of_cost(const cost_t *cost, const root_t *root, const tally_t *tally);

#endif
