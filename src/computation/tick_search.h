/* Finds the hypervisor's ticks of command/ticks.h, as two gaps in a loop that reads the clock. */
#ifndef RMASIM_COMPUTATION_TICK_SEARCH_H
#define RMASIM_COMPUTATION_TICK_SEARCH_H

#include <stdint.h>
#include <time.h>

typedef int64_t (*clock_reader_t)(clockid_t clock);

typedef struct {
    int64_t tick_ns; /* when one began, on the monotonic clock; 0 if none is known */
    int64_t due_ns;  /* the next search */
    int failures;    /* since the last success */
} tick_search_t;

/* Searches if that is due, which takes up to three periods. It is due ever more seldom on a machine without ticks. */
void tick_search_follow(tick_search_t *search, clock_reader_t read);

#endif
