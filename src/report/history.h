/* What each single rank did, for a page of limited size: its peers, and its time as a row of stretches.
 *
 * A stretch is one call with the computation before it. When a rank has too many, neighbours are joined into mixed
 * stretches, up to a length that is called the grain. A mixed stretch has the sum of their parts, and still knows the
 * longest of their calls. So long calls stay as they were, however many short ones lie between them. */
#ifndef RMASIM_REPORT_HISTORY_H
#define RMASIM_REPORT_HISTORY_H

#include "report/ledger.h"

#include <jansson.h>

typedef struct history history_t;

/* Its times count from `start`. */
history_t *history_new(int ranks, simtime_t start);
void history_free(history_t *history);

void history_add(history_t *history, const record_t *record, const site_t *site);

/* For history.js, which describes the layout. It joins stretches until its text fits in `most_bytes`. */
json_t *history_finish(history_t *history, size_t most_bytes);

#endif
