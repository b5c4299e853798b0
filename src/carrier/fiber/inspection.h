/* Whether a program's ranks can be fibers, from what it and its libraries import. None of its code is run. */
#ifndef RMASIM_CARRIER_FIBER_INSPECTION_H
#define RMASIM_CARRIER_FIBER_INSPECTION_H

#include "carrier/carrier.h"

typedef struct {
    int64_t variable_bytes; /* that a switch between two ranks has to copy */
    bool opens_files;
} needs_t;

/* The error is the obstacle, as a clause that can follow "since". `path` is from program_find, and no script. */
bool fibers_inspect(const program_t *program, const char *path, int ranks, needs_t *needs_p, GError **error);

#endif
