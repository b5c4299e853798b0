/* What libfibers.so keeps for the rank that runs. */
#ifndef RMASIM_RANK_FIBERS_SELF_H
#define RMASIM_RANK_FIBERS_SELF_H

#include "rank/runtime/fiber.h"
#include "rank/runtime/replacement.h"

#include <stdlib.h>

/* Each pointer is to a type of the file that uses it, and NULL until that is needed. */
typedef struct {
    const fiber_services_t *services; /* NULL before the first rank */
    int rank, ranks;
    int objects_left; /* whose destructors have not been run */
    struct handler *handlers;
    struct stream *streams;
    struct statics *statics;
    struct scan *scan;
} self_t;

/* Thread-local variables are a rank's own. */
extern _Thread_local __attribute__((tls_model("initial-exec"))) self_t self;

/* For what malloc and its kin return. */
static inline void *self_checked(void *memory)
{
    if (!memory) {
        rmasim_rank_library.give_up("has run out of memory");
        abort();
    }
    return memory;
}

#endif
