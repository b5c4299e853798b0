/* The places from which ranks call MPI, numbered from 1 for the whole run. */
#ifndef RMASIM_BASE_SITES_H
#define RMASIM_BASE_SITES_H

#include "base/call_path.h"

#include <stdint.h>

typedef struct sites sites_t;

sites_t *sites_new(void);
void sites_free(sites_t *sites);

/* Of an address in an executable or a library. */
unsigned sites_number(sites_t *sites, const char *path, uint64_t address);

/* "halo.c:41", or without debugging information "exchange+0x1c" or "halo+0x11a9". NULL for no site. */
const char *sites_name(sites_t *sites, unsigned number);

const call_path_t *sites_path(sites_t *sites, unsigned number);

#endif
