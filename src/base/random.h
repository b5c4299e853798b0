/* Seeded random numbers, by SplitMix64. */
#ifndef RMASIM_BASE_RANDOM_H
#define RMASIM_BASE_RANDOM_H

#include "base/simtime.h"

static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* From above 0 to 1. */
static inline double random_fraction(uint64_t *state)
{
    return (double)((random_bits(state) >> 11) + 1) * 0x1p-53;
}

/* A state that these three decide, so that a rank needs no generator of its own, and a replay draws what its run did.
 */
static inline uint64_t random_state(uint32_t seed, uint32_t endpoint, simtime_t now)
{
    uint64_t state = (uint64_t)seed << 32 | endpoint;
    return random_bits(&state) ^ now;
}

#endif
