/* The data and the conversions through which other languages share MPI's constants and statuses with C. */
#include "rank/abi/shim.h"
#include "rank/mpi/core/error.h"

#include <stdbool.h>
#include <string.h>

static const int special_weights[2];
EXPORT int *const MPI_UNWEIGHTED = (int *)&special_weights[0];
EXPORT int *const MPI_WEIGHTS_EMPTY = (int *)&special_weights[1];

/* The Fortran bindings set these. */
EXPORT MPI_Fint *MPI_F_STATUS_IGNORE;
EXPORT MPI_Fint *MPI_F_STATUSES_IGNORE;

EXPORT int *MPIR_C_MPI_UNWEIGHTED;
EXPORT int *MPIR_C_MPI_WEIGHTS_EMPTY;

/* Only their addresses matter. */
EXPORT MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ;
EXPORT MPI_F08_status MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
EXPORT int MPIR_F08_MPI_IN_PLACE;
EXPORT int MPIR_F08_MPI_BOTTOM;
EXPORT MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
EXPORT MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

EXPORT struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = NULL;

/* Sets the constants of mpi_f08 that a program may have its own, empty, definition of. */
void abi_open(void)
{
    MPIR_C_MPI_UNWEIGHTED = MPI_UNWEIGHTED;
    MPIR_C_MPI_WEIGHTS_EMPTY = MPI_WEIGHTS_EMPTY;
}

static bool is_status(const void *status)
{
    return status && status != MPI_STATUS_IGNORE && status != MPI_F_STATUS_IGNORE && status != MPI_F_STATUSES_IGNORE &&
           status != MPI_F08_STATUS_IGNORE && status != MPI_F08_STATUSES_IGNORE;
}

/* A status has the same bytes in every language. */
static int convert_status(const void *from, void *to)
{
    if (!is_status(from) || !is_status(to))
        return fail(SIM_ERR_ARG, "a status that is null or ignored cannot be converted");
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

#define STATUS_CONVERSION(name, from_type, to_type) \
    int own_Status_##name(const from_type *from, to_type *to) /* NOLINT(bugprone-macro-parentheses) */ \
    { \
        return convert_status(from, to); \
    }

STATUS_CONVERSION(c2f, MPI_Status, MPI_Fint)
STATUS_CONVERSION(f2c, MPI_Fint, MPI_Status)
STATUS_CONVERSION(c2f08, MPI_Status, MPI_F08_status)
STATUS_CONVERSION(f082c, MPI_F08_status, MPI_Status)
STATUS_CONVERSION(f2f08, MPI_Fint, MPI_F08_status)
STATUS_CONVERSION(f082f, MPI_F08_status, MPI_Fint)

/* A file has the same number in C and in Fortran, so an error handler of either language can read it. */
MPI_File own_File_f2c(MPI_Fint file)
{
    return (MPI_File)(uintptr_t)(uint32_t)file;
}

MPI_Fint own_File_c2f(MPI_File file)
{
    return (MPI_Fint)(uintptr_t)file;
}
