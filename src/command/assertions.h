/* From MPI_MODE_ assertions to a command's ASSERT_ flags. Each MPI library has its own values for the former. */
#ifndef RMASIM_COMMAND_ASSERTIONS_H
#define RMASIM_COMMAND_ASSERTIONS_H

#include "command/kinds.h"

#include <stddef.h>

typedef struct {
    int nocheck, nostore, noput, noprecede, nosucceed;
} assertion_modes_t;

/* A library's values, from the prefix of their names: ASSERTION_MODES(MPI_MODE_). */
#define ASSERTION_MODES(prefix) \
    ((assertion_modes_t){prefix##NOCHECK, prefix##NOSTORE, prefix##NOPUT, prefix##NOPRECEDE, prefix##NOSUCCEED})

/* It ignores bits that are no assertion. */
static inline uint32_t assertions_from_modes(assertion_modes_t values, int modes)
{
    return (modes & values.nocheck ? ASSERT_NOCHECK : 0) | (modes & values.nostore ? ASSERT_NOSTORE : 0) |
           (modes & values.noput ? ASSERT_NOPUT : 0) | (modes & values.noprecede ? ASSERT_NOPRECEDE : 0) |
           (modes & values.nosucceed ? ASSERT_NOSUCCEED : 0);
}

/* Whether every bit is an assertion. */
static inline bool assertions_are_known(assertion_modes_t values, int modes)
{
    return !(modes & ~(values.nocheck | values.nostore | values.noput | values.noprecede | values.nosucceed));
}

/* MPI's name for the first of these assertions that the kind does not take, or NULL. */
static inline const char *assertions_misplaced(command_kind_t kind, uint32_t flags)
{
    uint32_t wrong = flags & ~command_flags(kind);
    return wrong & ASSERT_NOCHECK     ? "MPI_MODE_NOCHECK"
           : wrong & ASSERT_NOSTORE   ? "MPI_MODE_NOSTORE"
           : wrong & ASSERT_NOPUT     ? "MPI_MODE_NOPUT"
           : wrong & ASSERT_NOPRECEDE ? "MPI_MODE_NOPRECEDE"
           : wrong & ASSERT_NOSUCCEED ? "MPI_MODE_NOSUCCEED"
                                      : NULL;
}

#endif
