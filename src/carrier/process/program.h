/* The user's executable. */
#ifndef RMASIM_CARRIER_PROCESS_PROGRAM_H
#define RMASIM_CARRIER_PROCESS_PROGRAM_H

#include "base/error.h"

/* Returns its path, for g_free: as a shell finds it, or else in the current folder. Refuses one into which the rank's
 * library cannot be loaded. */
char *program_find(const char *name, bool *is_script_p, GError **error);

#endif
