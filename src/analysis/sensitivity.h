/* How the predicted time answers to a small change of the links' latency, of their bandwidth, or of the computation:
 * its relative change for a relative change of that quantity. That is the quantity's share of the critical path, for as
 * long as the path stays the same. */
#ifndef RMASIM_ANALYSIS_SENSITIVITY_H
#define RMASIM_ANALYSIS_SENSITIVITY_H

#include "analysis/critical_path.h"
#include "analysis/workloads.h"

typedef enum { QUANTITY_LATENCY, QUANTITY_BANDWIDTH, QUANTITY_COMPUTATION, QUANTITY_COUNT } quantity_t;

typedef struct {
    double value;
    bool is_unsure; /* a change of 5 % may give a value that differs by over 0.1 */
} sensitivity_t;

/* What else is known of the run. */
typedef struct {
    const workload_t *workloads;
    simtime_t busiest_link; /* its time in use */
    bool shares_links;      /* with a background job */
    bool depends_on_order;  /* in which ranks reach a lock or a target, which any change may alter */
    double queueing;        /* as a share of all the ranks' time */
    double message_time;    /* of a usual message on that link */
} run_loads_t;

sensitivity_t sensitivity_to(quantity_t quantity, const critical_path_t *path, const run_loads_t *loads);

#endif
