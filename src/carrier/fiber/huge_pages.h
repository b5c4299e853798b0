/* Page faults and misses of the TLB are much of a run whose computation is not measured. Huge pages save most of them.
 *
 * They waste memory under arrays that a program hardly touches. So no more are taken once an eighth of it is in use,
 * besides what so many ranks need anyway. */
#ifndef RMASIM_CARRIER_FIBER_HUGE_PAGES_H
#define RMASIM_CARRIER_FIBER_HUGE_PAGES_H

/* Has malloc ask for them in a program with that environment, which it takes and returns as g_environ_setenv does. */
char **huge_pages_for_malloc(char **environment);

/* After the first, the second must be called every few milliseconds. A signal handler may do that. */
void huge_pages_start_watch(int ranks);
void huge_pages_watch(void);

#endif
