/* A rank that fetches one word again and again, and finds it unchanged, waits for whoever will write it. So for the
 * critical path, the fetch that finds the change follows from that write, and not from the fetch before it. */
#ifndef RMASIM_RMA_WATCH_H
#define RMASIM_RMA_WATCH_H

#include "rma/operation.h"

/* For an operation that is applied now, if the events have chains. */
void watch_note(const operation_t *operation);

void watches_free(window_t *window);

#endif
