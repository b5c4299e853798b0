/* An option that gets two different values is refused, as one of them would be dropped in silence. */
#ifndef RMASIM_CLI_REPEATS_H
#define RMASIM_CLI_REPEATS_H

#include "base/error.h"

/* With this in the environment the last value counts, for scripts that put a user's options after their own. */
#define REPEATS_VARIABLE "RMASIM_LAST_OPTION_WINS"

/* The values so far, for g_hash_table_unref. */
GHashTable *repeats_new(void);

/* `option` is a long name with its dashes. Each key of --set counts as an option of its own. */
bool repeats_note(GHashTable *given, const char *option, const char *value, GError **error);

#endif
