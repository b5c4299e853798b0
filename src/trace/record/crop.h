/* Leaves out of a recording what lies outside the region of interest, as far as the rest can do without it.
 *
 * Communicators and windows stay, as does an epoch that reaches into the region. Calls that other ranks take part in go
 * only where all of those agree on which are outside. The verdict of a communicator or a window says whether they do.
 *
 * A survey is a pass over a rank's entries that changes nothing. A stretch is the time between two crossings of the
 * region's border. */
#ifndef RMASIM_TRACE_RECORD_CROP_H
#define RMASIM_TRACE_RECORD_CROP_H

#include "trace/format/entry.h"

typedef struct crop crop_t;

/* `opens`: some rank opens the region, so all begin outside. */
crop_t *crop_new(bool opens);
void crop_free(crop_t *crop);

/* Survey every rank, and call crop_settle. Then, for one rank after another, survey it again and apply. */
void crop_begin_rank(crop_t *crop, int rank);
void crop_survey(crop_t *crop, const entry_t *entry, int64_t index);
void crop_settle(crop_t *crop);

/* May shorten the entry's list. Returns false if only its computation stays, which is 0 outside the region. */
bool crop_apply(crop_t *crop, entry_t *entry, int64_t index);

#endif
