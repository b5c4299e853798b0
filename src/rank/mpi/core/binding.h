/* What lies between MPI_X and impl_X. Every file that defines an impl_X includes this.
 *
 * An implementation returns MPI_SUCCESS or what fail() gave it. It may call another impl_X, but never MPI_X or PMPI_X,
 * which would run an error handler. */
#ifndef RMASIM_RANK_MPI_CORE_BINDING_H
#define RMASIM_RANK_MPI_CORE_BINDING_H

#include "command/calls.h"
#include "rank/mpi/core/error.h"
#include "rank/mpi/core/handle.h"
#include "rank/mpi/impl.h"

#define EXPORT __attribute__((visibility("default")))

/* MPI_Init and MPI_Finalize set it. */
typedef enum { PHASE_BEFORE_INIT, PHASE_RUNNING, PHASE_FINALIZED } phase_t;
extern phase_t binding_phase;

/* The rest is for the generated functions. */

_Noreturn void binding_abort_not_running(call_t call);

static inline void binding_require_running(call_t call)
{
    if (binding_phase != PHASE_RUNNING)
        binding_abort_not_running(call);
}

/* Raises the error of a function that has no implementation. */
__attribute__((cold)) int binding_refuse(const char *name, handle_kind_t kind, int handle, void *return_address);

#endif
