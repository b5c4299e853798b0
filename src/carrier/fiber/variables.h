/* Each rank's own copy of the program's variables. They have the same addresses in all ranks, so those of the rank that
 * ran last, the resident, are in place, and the others' are stored. */
#ifndef RMASIM_CARRIER_FIBER_VARIABLES_H
#define RMASIM_CARRIER_FIBER_VARIABLES_H

#include "carrier/carrier.h"
#include "command/fibers.h"

typedef struct {
    const extent_t *extents;
    int count;
    size_t bytes; /* of one copy */
    char *copies; /* the first is as the loader left them; then comes one for each rank */
    int resident; /* negative at first */
} variables_t;

/* Returns false if memory is short. */
bool variables_init(variables_t *variables, const fiber_program_t *program, int ranks);

/* Leaves them as the loader did, for the next pass. */
void variables_clear(variables_t *variables);

static inline char *variables_stored(const variables_t *variables, int rank)
{
    return variables->copies + (rank + 1) * variables->bytes;
}

/* Makes another rank the resident. */
void variables_switch(variables_t *variables, int rank, bool is_new);

/* Copies any memory of the rank, and so may fault. */
void variables_copy(const variables_t *variables, int rank, direction_t direction, piece_t piece);

#endif
