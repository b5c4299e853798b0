/* The rank's half of whichever carrier runs it. process.h describes the functions that it has too. */
#ifndef RMASIM_RANK_RUNTIME_CARRIER_H
#define RMASIM_RANK_RUNTIME_CARRIER_H

#include "rank/runtime/process.h"
#include "rank/runtime/state.h"

#include <sys/mman.h>

static inline void *carrier_map(void *address, shared_span_t span, bool writable)
{
    return runtime->fiber ? runtime->fiber->map(address, span) : process_map(address, span, writable);
}

/* For what was mapped at no given address. */
static inline void carrier_unmap(void *address, shared_span_t span)
{
    if (runtime->fiber)
        runtime->fiber->unmap(span);
    else
        munmap(address, span.bytes);
}

static inline bool carrier_claim_rank(void)
{
    return runtime->fiber || process_claim_rank();
}

static inline void carrier_stop(void)
{
    if (runtime->fiber)
        runtime->fiber->stop();
    else
        process_stop();
}

static inline void carrier_run_on(void)
{
    if (!runtime->fiber)
        process_run_on();
}

/* Around work whose end other ranks wait for without telling the engine. */
static inline void carrier_set_pausable(bool is_pausable)
{
    if (runtime->fiber)
        runtime->fiber->set_pausable(is_pausable);
}

#endif
