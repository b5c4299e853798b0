/* A number for each MPI function that the rank's library implements. The numbers may change between versions. */
#ifndef RMASIM_COMMAND_CALLS_H
#define RMASIM_COMMAND_CALLS_H

#include <stdbool.h>

typedef enum {
    CALL_NONE,
#define CALL(name, ...) CALL_##name,
#define ALIAS(name, target) CALL_##name,
#include "command/calls.def"
#undef CALL
#undef ALIAS
    CALL_COUNT
} call_t;

/* "MPI_Put" for CALL_Put. Empty for CALL_NONE, and for a number that is no call. */
const char *call_name(call_t call);

/* CALL_Put for "MPI_Put", or CALL_NONE. Its time is linear in the calls. */
call_t call_by_name(const char *name);

static inline bool call_is_flush(unsigned call)
{
    return call == CALL_Win_flush || call == CALL_Win_flush_all || call == CALL_Win_flush_local ||
           call == CALL_Win_flush_local_all;
}

#endif
