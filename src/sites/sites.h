/* The paths by which ranks call MPI, numbered from 1 for the whole run. Each ends at the user's innermost frame. */
#ifndef RMASIM_SITES_SITES_H
#define RMASIM_SITES_SITES_H

#include "sites/ownership.h"

typedef struct sites sites_t;

/* The patterns must outlast it. It adds to `verdicts`, unless that is NULL. */
sites_t *sites_new(code_patterns_t *patterns, verdicts_t *verdicts);
void sites_free(sites_t *sites);

/* Takes the data of a COMMAND_SITE, and returns false if that is damaged. The number is 0 if no frame is left. */
bool sites_add(sites_t *sites, const char *list, size_t bytes, unsigned *number_p);

/* Of one address in the code of a file, without its callers. */
unsigned sites_number(sites_t *sites, const char *file, uint64_t address);

/* These are NULL for no site. The name is the path's call_path_place. */
const call_path_t *sites_path(const sites_t *sites, unsigned number);
const char *sites_name(const sites_t *sites, unsigned number);

#endif
