/* The largest costs of a run, in plain words. A cost is one part of the time at one MPI call of one source line, or all
 * the computation. */
#ifndef RMASIM_REPORT_COSTS_H
#define RMASIM_REPORT_COSTS_H

#include "base/units.h"
#include "report/tally.h"

typedef struct {
    int part;
    double time, share;
    const site_t *site; /* its largest */
    char *sentence;
    const char *remedy; /* or NULL */
} cost_t;

/* Of cost_t, the largest first. */
GArray *costs_largest(const tally_t *tally, guint most);

/* Such as `window "queue"`, for g_free. */
char *costs_window_label(const window_group_t *window);

/* "62 %", "3.1 %" or "<0.1 %". */
unit_text_t costs_percent(double share);

#endif
