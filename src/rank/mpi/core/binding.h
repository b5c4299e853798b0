/* What lies between MPI_X and impl_X. Every file that defines an impl_X includes this.
 *
 * An implementation returns MPI_SUCCESS or what fail() gave it. It may call another impl_X, but never MPI_X or PMPI_X,
 * which would run an error handler. */
#ifndef RMASIM_RANK_MPI_CORE_BINDING_H
#define RMASIM_RANK_MPI_CORE_BINDING_H

#include "command/calls.h"
#include "rank/mpi/core/error.h"
#include "rank/mpi/core/handle.h"
#include "rank/mpi/core/impl.h"

/* The rest is for the generated functions. */

/* Each call begins with one of these. The ABI cannot change once MPI is initialized. */
void binding_use_abi(const abi_t *abi);
void binding_require_running(const abi_t *abi, call_t call);

/* How many calls of MPI_T_init_thread have not been ended. */
int *binding_tool_users(void);

/* Raises the error of a function that has no implementation. See errhandler_raise. */
__attribute__((cold)) int binding_refuse(const char *name, handle_t culprit, void *return_address);

#endif
