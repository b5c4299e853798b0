/* Error codes. A code is a class and a serial number, which finds the detail for as long as it is recent.
 *
 * Codes are the program's numbers from the start, since its callbacks return any that they like, and it may add its
 * own. So no shim converts one. */
#ifndef RMASIM_RANK_MPI_CORE_ERROR_H
#define RMASIM_RANK_MPI_CORE_ERROR_H

#include "rank/mpi/core/abi.h"

#include <stddef.h>

enum { MAX_ERROR_TEXT = 512 };

/* Returns a new code of that SIM_ERR_ class. The detail is a phrase that names neither the class nor the call. */
__attribute__((cold, format(printf, 2, 3))) int error_new(int class, const char *format, ...);

/* error_new, in a form that tells compilers and linters that the result is not MPI_SUCCESS. */
#define fail(...) error_nonzero(error_new(__VA_ARGS__))

static inline int error_nonzero(int code)
{
    if (code == SIM_SUCCESS)
        __builtin_unreachable();
    return code;
}

/* Returns from the calling function unless the expression gives MPI_SUCCESS. */
#define TRY(expression) \
    do { \
        int tried = (expression); \
        if (tried != SIM_SUCCESS) \
            return tried; \
    } while (0)

/* Returns MPI_ERR_ARG from the calling function if that parameter is NULL. */
#define REQUIRE_POINTER(parameter) \
    do { \
        if (!(parameter)) \
            return fail(SIM_ERR_ARG, "%s is a null pointer", #parameter); \
    } while (0)

/* As the program numbers it. */
int error_class(int code);

/* Writes "MPI_ERR_RANK: the detail". */
void error_describe(int code, char text[MAX_ERROR_TEXT]);

/* The value of MPI_LASTUSEDCODE. */
int error_last_used(void);

#endif
