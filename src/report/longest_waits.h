/* The longest single waits of each cause. */
#ifndef RMASIM_REPORT_LONGEST_WAITS_H
#define RMASIM_REPORT_LONGEST_WAITS_H

#include "report/ledger.h"

#include <jansson.h>

enum { LONGEST_WAITS_PER_CAUSE = 10 };

typedef struct {
    simtime_t length, began, ended; /* the last two are of the call */
    wait_t cause;
    int rank, site, culprit, holder;
} single_wait_t;

/* Zeroed, it is empty. */
typedef struct {
    single_wait_t of[WAIT_COUNT][LONGEST_WAITS_PER_CAUSE]; /* by falling length */
} longest_waits_t;

void longest_waits_note(longest_waits_t *waits, const record_t *record, const site_t *site);

/* The field `longest_waits` of the document. */
json_t *longest_waits_list(const longest_waits_t *waits);

#endif
