/* Errors that MPICH lets pass, and that programs therefore have. */
#ifndef RMASIM_RANK_MPI_CORE_MISUSE_H
#define RMASIM_RANK_MPI_CORE_MISUSE_H

#include "rank/mpi/core/error.h"

#define MISUSE_HINT "; MPICH lets that pass, and so does rmasim run --lenient"

/* As fail, with that hint. Under --lenient it gives the result a caveat, and returns MPI_SUCCESS. */
__attribute__((cold, format(printf, 2, 3))) int misuse(int class, const char *format, ...);

#endif
