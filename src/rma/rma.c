#include "rma/rma.h"

#include "rma/window.h"

void rma_install(job_t *job)
{
    window_install(job);
    operation_install(job);
    flush_install(job);
    lock_install(job);
    fence_install(job);
    pscw_install(job);
}
