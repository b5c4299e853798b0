/* Error codes. A code is a class and a serial number, which finds the detail for as long as it is recent. */
#ifndef RMASIM_RANK_MPI_CORE_ERROR_H
#define RMASIM_RANK_MPI_CORE_ERROR_H

#include <mpi.h>
#include <stddef.h>

/* Returns a new code of that class. The detail is a phrase that names neither the class nor the call. */
__attribute__((cold, format(printf, 2, 3))) int error_new(int class, const char *format, ...);

/* error_new, in a form that tells compilers and linters that the result is not MPI_SUCCESS. */
#define fail(...) error_nonzero(error_new(__VA_ARGS__))

static inline int error_nonzero(int code)
{
    if (code == MPI_SUCCESS)
        __builtin_unreachable();
    return code;
}

/* Returns from the calling function unless the expression gives MPI_SUCCESS. */
#define TRY(expression) \
    do { \
        int tried = (expression); \
        if (tried != MPI_SUCCESS) \
            return tried; \
    } while (0)

/* Returns MPI_ERR_ARG from the calling function if that parameter is NULL. */
#define REQUIRE_POINTER(parameter) \
    do { \
        if (!(parameter)) \
            return fail(MPI_ERR_ARG, "%s is a null pointer", #parameter); \
    } while (0)

int error_class(int code);

/* Writes "MPI_ERR_RANK: the detail". */
void error_describe(int code, char text[MPI_MAX_ERROR_STRING]);

/* The value of MPI_LASTUSEDCODE. */
int error_last_used(void);

#endif
