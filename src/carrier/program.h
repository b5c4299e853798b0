/* The user's executable. */
#ifndef RMASIM_CARRIER_PROGRAM_H
#define RMASIM_CARRIER_PROGRAM_H

#include "carrier/carrier.h"

/* Returns its path, for g_free: as a shell finds it, or else in the current folder. Refuses one into which the rank's
 * library cannot be loaded. */
char *program_find(const char *name, bool *is_script_p, GError **error);

/* What every carrier starts it with, for g_strfreev. The rank's library is preloaded, and after it `carrier_library`
 * from the same folder, unless that is NULL. */
char **program_environment(const program_t *program, int ranks, bool folds, const char *carrier_library);

/* Whether the command runs a binary that is linked to Open MPI. The first of its words that names a binary with any MPI
 * decides. None of their code is run. */
bool program_uses_open_mpi(char **command, const char *library_folder);

#endif
