/* Steps a paused fiber for spin.h, by the processor's trap flag. */
#ifndef RMASIM_CARRIER_FIBER_PROBE_H
#define RMASIM_CARRIER_FIBER_PROBE_H

#include "carrier/carrier.h"

spin_t fiber_probe(carrier_t *carrier, int rank, int steps);

#endif
