/* Open MPI's ABI, of versions 4.1 and 5, for rank/abi/shim.h. */
#ifndef RMASIM_RANK_ABI_OPENMPI_ABI_H
#define RMASIM_RANK_ABI_OPENMPI_ABI_H

#include "config.h"
#include "rank/abi/openmpi/objects.h"
#include "rank/abi/openmpi/values.h"

#define ABI_NAME "Open MPI"
#define ABI_PROFILE "openmpi"
/* Programs such as mpi4py tell the ABI from how this text begins. */
#define LIBRARY_VERSION "Open MPI v4.1.0, simulated by " PACKAGE_STRING
#define STANDARD_ABI_VERSION (-1)
#define STANDARD_ABI_SUBVERSION (-1)
#define LAST_ERROR_CLASS MPI_ERR_VALUE_TOO_LARGE
#define DUP_FUNCTION OMPI_C_MPI_COMM_DUP_FN
#define ALL_PVAR_HANDLES (-1)

#define MPI_LOGICAL16 MPI_DATATYPE_NULL
#define MPI_BFLOAT16 MPI_DATATYPE_NULL
#define MPI_BUFFER_AUTOMATIC ((void *)-1)
#define MPI_COMM_TYPE_NEIGHBORHOOD MPI_COMM_TYPE_HW_UNGUIDED
#define MPI_COMM_TYPE_RESOURCE_GUIDED MPI_COMM_TYPE_HW_GUIDED
#define MPI_ERR_ERRHANDLER MPI_ERR_ARG
#define MPI_ERR_ABI MPI_ERR_OTHER

typedef void *any_handle_t;

extern EXPORT MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;

static inline bool abi_status_is_ignored(const void *status)
{
    return status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE;
}

EXPORT int OMPI_C_MPI_COMM_DUP_FN(void *object, int keyval, void *state, void *value, void *copy, int *flag);

int own_Grequest_start(function_t *query, function_t *release, function_t *cancel, void *state, MPI_Request *request);

/* It also takes Open MPI's own types. */
int own_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *newcomm);

/* For `proxies`. */
int copy_in_cxx(callback_t copy, handle_t object, int keyval, void *state, attribute_value_t attribute, void **copy_p,
                int *wanted_p);
int delete_in_cxx(callback_t delete, handle_t object, int keyval, void *state, attribute_value_t attribute);

#include "rank/abi/plain_status.h"
#include "rank/abi/shim.h"

#endif
