/* Tells a loop that only waits from one that counts, for the engine's choice of a shortcut. A wrong answer costs speed
 * or a caveat, and never a silent error. */
#ifndef RMASIM_RANK_RUNTIME_FINGERPRINT_H
#define RMASIM_RANK_RUNTIME_FINGERPRINT_H

#include <stdint.h>

/* A hash of the program's registers, innermost frames and static data, unless that is large, as they were at the call
 * that returns to that address. It is 0 if they cannot be found. */
uint64_t fingerprint_of_caller(const void *return_address);

#endif
