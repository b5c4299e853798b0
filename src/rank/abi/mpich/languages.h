/* What MPICH's Fortran and C++ binding libraries call beyond mpi.h. */
#ifndef RMASIM_RANK_ABI_MPICH_LANGUAGES_H
#define RMASIM_RANK_ABI_MPICH_LANGUAGES_H

#include "rank/mpi/core/binding.h"

/* For MPI_Init. Sets the constants of mpi_f08 that a program may have its own, empty, definition of. */
void languages_open(void);

/* How a language gives or wants an attribute. */
typedef enum { VALUE_POINTER = 0, VALUE_ADDRESS_INTEGER = 1, VALUE_INTEGER = 3 } value_form_t;

/* They call a keyval's function by its language's convention. */
typedef int copy_proxy_t(MPI_Copy_function *function, int handle, int keyval, void *state, value_form_t form,
                         void *value, void **copy, int *flag);
typedef int delete_proxy_t(MPI_Delete_function *function, int handle, int keyval, value_form_t form, void *value,
                           void *state);

EXPORT void MPII_Keyval_set_proxy(int keyval, copy_proxy_t *copy_proxy, delete_proxy_t *delete_proxy);
EXPORT void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, void (*proxy)(void));
EXPORT void MPII_Op_set_cxx(MPI_Op handle, void (*proxy)(void));

EXPORT int MPII_Comm_get_attr(MPI_Comm comm, int keyval, void *value, int *flag, value_form_t form);
EXPORT int MPII_Type_get_attr(MPI_Datatype datatype, int keyval, void *value, int *flag, value_form_t form);
EXPORT int MPII_Win_get_attr(MPI_Win win, int keyval, void *value, int *flag, value_form_t form);
EXPORT int MPII_Comm_set_attr(MPI_Comm comm, int keyval, void *value, value_form_t form);
EXPORT int MPII_Type_set_attr(MPI_Datatype datatype, int keyval, void *value, value_form_t form);
EXPORT int MPII_Win_set_attr(MPI_Win win, int keyval, void *value, value_form_t form);

#endif
