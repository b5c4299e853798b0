/* A rank that fetches a few words again and again, and finds them unchanged, waits for whoever will write one. So for
 * the critical path, the fetch that finds the change follows from that write, and not from the fetch before it. A
 * replay has no such waits, since it makes as many fetches as were recorded. */
#ifndef RMASIM_RMA_WATCH_H
#define RMASIM_RMA_WATCH_H

#include "rma/operation.h"

/* For an operation that its origin starts now, if the window has watches. */
void watch_note_start(const operation_t *operation);

/* For an operation that is applied now to a live rank's memory, if the events have chains. `fetched` is NULL
 * unless it fetches. */
void watch_note(const operation_t *operation, const void *fetched, bool writes);

void watches_free(window_t *window);

#endif
