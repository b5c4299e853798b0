/* What this machine allows a live run. */
#ifndef RMASIM_CARRIER_LIMITS_H
#define RMASIM_CARRIER_LIMITS_H

#include "base/error.h"

#include <stdint.h>

/* Refuses a run whose processes cannot start, with the limit's name and the way to raise it. Soft limits are raised
 * instead. */
bool limits_check_processes(int ranks, GError **error);

/* Likewise for fibers that each have so many bytes of variables. */
bool limits_check_fibers(int ranks, int64_t variable_bytes, GError **error);

int64_t limits_max_mappings(void);
int64_t limits_max_open_files(void);

/* Its memory and swap. */
int64_t limits_memory_bytes(void);

#endif
