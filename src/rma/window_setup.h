/* What a library does to create a window: collectives, and the mapping of shared memory. */
#ifndef RMASIM_RMA_WINDOW_SETUP_H
#define RMASIM_RMA_WINDOW_SETUP_H

#include "rma/window.h"

/* Takes the part's next steps of window.setup, over `parent`. Returns true if one is a collective, which is then due,
 * and false when none is left. */
bool window_setup_advance(part_t *part, membership_t *parent);

#endif
