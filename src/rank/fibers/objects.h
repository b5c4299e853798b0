/* The program and its libraries, as the dynamic loader has left them. An object is private unless the ranks share it.
 */
#ifndef RMASIM_RANK_FIBERS_OBJECTS_H
#define RMASIM_RANK_FIBERS_OBJECTS_H

#include "command/fibers.h"

typedef void constructor_t(int argc, char **argv, char **environment);
typedef void destructor_t(void);

/* Of a private object. The single functions may be NULL. */
typedef struct {
    constructor_t *first, **constructors;
    destructor_t *last, **destructors;
    size_t constructor_count, destructor_count;
} routines_t;

/* In the order of construction, so the program's are the last. */
const routines_t *objects_routines(int *count_p);

/* Fills in the variables and the code. */
void objects_describe(fiber_program_t *program);

#endif
