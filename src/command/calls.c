#include "command/calls.h"

#include <string.h>

/* Arrays, because pointers would be relocated at the start of every rank. */
static const char names[CALL_COUNT][40] = {
    "",
#define CALL(name, ...) "MPI_" #name,
#define ALIAS(name, target) "MPI_" #name,
#include "command/calls.def"
};

const char *call_name(call_t call)
{
    return names[(unsigned)call < CALL_COUNT ? call : CALL_NONE];
}

call_t call_by_name(const char *name)
{
    for (call_t call = CALL_NONE; call < CALL_COUNT; call++)
        if (strcmp(names[call], name) == 0)
            return call;
    return CALL_NONE;
}
