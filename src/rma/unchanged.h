#ifndef RMASIM_RMA_UNCHANGED_H
#define RMASIM_RMA_UNCHANGED_H

#include "rma/operation.h"

/* Whether it is a get that finds what its origin's last get from there found. It remembers this one. */
bool unchanged_check(const operation_t *operation);

#endif
