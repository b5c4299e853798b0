/* Gets a rank's next command: from its queue, by letting it run, or on its behalf. */
#ifndef RMASIM_LIVE_NEXT_H
#define RMASIM_LIVE_NEXT_H

#include "live/rank.h"

/* The source's `next` and `entered`. */
next_t live_next(source_t *source, int number, const reply_t *reply, order_t *order_p, GError **error);
void live_entered(source_t *source, int number);

#endif
