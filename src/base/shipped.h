/* Files that users may give by path, or by the name of one that ships. */
#ifndef RMASIM_BASE_SHIPPED_H
#define RMASIM_BASE_SHIPPED_H

#include "base/error.h"

/* Returns the path, for g_free, of the file `name` relative to `folder` (NULL: the current one), or else of the one in
 * `shipped_folder` with that name, `suffix` optional. The error calls it a `what`, and lists the names that ship. */
char *shipped_find(const char *what, const char *name, const char *folder, const char *shipped_folder,
                   const char *suffix, GError **error);

#endif
