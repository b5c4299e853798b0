#ifndef RMASIM_RMA_PSCW_H
#define RMASIM_RMA_PSCW_H

#include "rma/control.h"

/* At the target, for the message that ends an origin's access epoch. */
void pscw_origin_completed(part_t *target, const message_t *message);

/* Whether the rank is in the group of the origin's access epoch. */
bool pscw_has_target(part_t *origin, int rank);

#endif
