/* Info objects. To build one, use impl_Info_create, impl_Info_set and impl_Info_dup. */
#ifndef RMASIM_RANK_MPI_CORE_INFO_H
#define RMASIM_RANK_MPI_CORE_INFO_H

#include "rank/mpi/core/api.h"

/* For a parameter that carries hints: MPI_INFO_NULL passes. */
int info_check(info_handle_t info);

/* The key's value, or NULL, as it is for MPI_INFO_NULL. It lasts until the object changes. */
const char *info_value(info_handle_t info, const char *key);

/* MPI 4.1's key for the kinds of memory that calls on an object may be given, and its value here. */
#define MEMORY_KINDS_KEY "mpi_memory_alloc_kinds"
#define MEMORY_KINDS "mpi,system"

#endif
