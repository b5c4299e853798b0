/* Numbers for the places from which the program calls MPI. */
#ifndef RMASIM_RANK_RUNTIME_SITES_H
#define RMASIM_RANK_RUNTIME_SITES_H

#include <stdint.h>

/* The number of the current call's site. The engine is told of each new one. Where a language's binding library made
 * the call, the site is its caller's. */
uint32_t sites_number(void *return_address);

#endif
