/* The largest costs of a run. A cost is all the computation, or a root cause with all the waiting that follows from it,
 * or the rest of the time in MPI at one line of the user's code. */
#ifndef RMASIM_REPORT_COSTS_H
#define RMASIM_REPORT_COSTS_H

#include "base/units.h"
#include "report/root.h"

typedef struct {
    double time, share;
    bool is_root;
    double lateness; /* of its time, what a root has caused at other places */

    /* Its largest part, at the MPI call and line that have most of that. */
    int part;
    double part_time, line_time; /* there; and of all that it has at that line */
    const site_t *site;          /* the largest of these, which differ in their windows and call paths */
    double site_time;
    culprit_t culprit;
    bool may_be_noise;
} cost_t;

/* Of cost_t, the largest first. */
GArray *costs_largest(const tally_t *tally, const root_t *root, guint most);

/* "62 %", "3.1 %" or "<0.1 %". */
unit_text_t costs_percent(double share);

#endif
