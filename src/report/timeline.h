/* What the ranks did over time, in a grid of fixed size: a row for each rank or run of ranks, and a column for each
 * slice of time. When the run outgrows the grid, the slices double in length. */
#ifndef RMASIM_REPORT_TIMELINE_H
#define RMASIM_REPORT_TIMELINE_H

#include "report/ledger.h"

#include <jansson.h>

typedef struct timeline timeline_t;

timeline_t *timeline_new(int ranks, int ranks_per_row);
void timeline_free(timeline_t *timeline);

/* It must see every command, so that it can follow the epochs, but draws only those with a site. */
void timeline_add(timeline_t *timeline, const record_t *record, const site_t *site);

/* From now on that many requests wait for locks, `longest` of them in one queue. */
void timeline_note_queues(timeline_t *timeline, simtime_t now, int waiting, int longest);

/* Empties the grid, and makes it begin now. */
void timeline_restart(timeline_t *timeline, simtime_t now);

/* For timeline.js, which describes the layout. Nothing can be added afterwards. */
json_t *timeline_finish(timeline_t *timeline);

#endif
