/* The queues at the windows' locks. Times are on a clock of the caller's, which stops outside the region of interest.
 */
#ifndef RMASIM_REPORT_LOCKS_H
#define RMASIM_REPORT_LOCKS_H

#include "report/ledger.h"

typedef struct {
    const window_group_t *window;
    int rank, longest;
    double queued; /* picoseconds, summed over the requests */
} lock_t;

typedef struct locks locks_t;

locks_t *locks_new(void);
void locks_free(locks_t *locks);

/* From now on `length` requests wait for that rank's lock in the window with that number. */
void locks_note(locks_t *locks, simtime_t clock, const window_group_t *window, int number, int rank, int length);

/* Of all queues together, and of the longest. */
int locks_waiting(const locks_t *locks);
int locks_longest(const locks_t *locks);

/* Forgets the past, for a clock that starts again at 0. */
void locks_reset(locks_t *locks);

/* The lock_t at which requests have waited, those with the most waiting first. */
GPtrArray *locks_busiest(const locks_t *locks);

#endif
