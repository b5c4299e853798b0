/* Generalized requests: operations that the program carries out and completes itself. */
#ifndef RMASIM_RANK_MPI_P2P_GREQUEST_H
#define RMASIM_RANK_MPI_P2P_GREQUEST_H

#include "rank/mpi/core/api.h"

/* Marks its callbacks as is_fortran. It ignores a handle that is no generalized request. */
void grequest_set_fortran(request_handle_t handle);

#endif
