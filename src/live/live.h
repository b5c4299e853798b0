/* The source whose ranks run the user's program. */
#ifndef RMASIM_LIVE_LIVE_H
#define RMASIM_LIVE_LIVE_H

#include "carrier/carrier.h"
#include "computation/factors.h"
#include "computation/kept.h"
#include "engine/job.h"
#include "sites/sites.h"

typedef struct live live_t;

/* What becomes of measured computation: see bursts.h. The pointers must outlast the source, and may be NULL. */
typedef struct {
    bool is_raw; /* nothing is left out for this machine's caches and timer ticks */
    kept_t *kept;
    bool reuses; /* the kept times stand; otherwise this pass adds to them */
    int pass;    /* from 1 */
    factors_t *factors;
} measuring_t;

/* Takes over the carrier. No rank starts yet. An `exact` run takes no shortcuts: see shortcuts.h. */
live_t *live_new(const job_setup_t *setup, carrier_t *carrier, bool exact, const measuring_t *measuring,
                 code_patterns_t *patterns);
source_t *live_source(live_t *live);

/* `fold_bytes` is as in roster_t. */
bool live_start(live_t *live, job_t *job, const program_t *program, int64_t fold_bytes, GError **error);

/* After a job that has run to its end, waits for the ranks to exit. Fails with the status of the first rank that did.
 */
bool live_finish(live_t *live, GError **error);

/* For a job that has failed: kills the ranks. If the death of one is what made it fail, that replaces the error. */
void live_abandon(live_t *live, GError **error);

void live_free(live_t *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(live_t, live_free)

#endif
