/* The program's own data representations go as far as in MPICH: one without conversions can be registered, and no view
 * can have it. */
#include "rank/mpi/core/binding.h"

#include <string.h>

/* MPI_MAX_DATAREP_STRING, in every ABI. */
enum { MAX_NAME = 128 };

typedef struct representations {
    char **names;
    int count;
} representations_t;

static bool is_known(const representations_t *known, const char *name)
{
    for (int i = 0; i < known->count; i++)
        if (strcmp(known->names[i], name) == 0)
            return true;
    return strcmp(name, "native") == 0 || strcmp(name, "internal") == 0 || strcmp(name, "external32") == 0;
}

int impl_Register_datarep(const char *name, function_t *reading, function_t *writing, function_t *extent, void *state)
{
    (void)state;
    representations_t *known = LIBRARY_PART(representations);
    if (!name || !*name || strlen(name) > MAX_NAME)
        return fail(SIM_ERR_ARG, "the name of a data representation must have 1 to %d characters", MAX_NAME);
    if (is_known(known, name))
        return fail(SIM_ERR_DUP_DATAREP, "the data representation \"%s\" is already defined", name);
    if (reading || writing)
        return fail(SIM_ERR_CONVERSION, "rmasim, like MPICH, does not call a program's own conversions");
    REQUIRE_POINTER(extent);
    known->names = heap_resize(known->names, known->count + 1, sizeof *known->names);
    known->names[known->count++] = heap_string(name);
    return SIM_SUCCESS;
}
