#include "rma/rma.h"

#include "rma/operation.h"

static void abandon_operation(void *argument)
{
    operation_t *operation = argument;
    if (operation->result != operation->small)
        g_free(operation->result);
    g_free(operation->operand);
    g_free(operation->steps);
}

void rma_install(job_t *job)
{
    job->pools[POOL_OPERATION].abandon = abandon_operation;
    window_install(job);
    window_life_install(job);
    operation_install(job);
    flush_install(job);
    lock_install(job);
    lock_all_install(job);
    fence_install(job);
    pscw_install(job);
}
