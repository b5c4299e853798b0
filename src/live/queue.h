/* Takes records from a rank's queue, which the rank may have scribbled over and may still be writing to. */
#ifndef RMASIM_LIVE_QUEUE_H
#define RMASIM_LIVE_QUEUE_H

#include "command/channel.h"
#include "engine/source.h"

/* Decodes the record at `*position` among the first `queued` bytes, and moves past it. A list or data that the rank has
 * left in its own memory is NULL, and has its address in `*record_p`. Returns false if the record is damaged. What the
 * command means is for the engine to check. */
bool queue_take(const char *queue, int64_t queued, int64_t *position, queue_record_t *record_p, order_t *order_p);

/* Whether a record from `position` on is a command that the rank has run ahead through, other than a poll. */
bool queue_has_posted(const char *queue, int64_t queued, int64_t position);

#endif
