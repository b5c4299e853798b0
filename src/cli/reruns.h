/* One `run` or `replay` command, made again and again with one setting changed. */
#ifndef RMASIM_CLI_RERUNS_H
#define RMASIM_CLI_RERUNS_H

#include "report/fields.h"

typedef struct reruns reruns_t;

/* `command` begins with "run" or "replay", and must outlast the result. */
reruns_t *reruns_new(char **command, GError **error);
void reruns_free(reruns_t *reruns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reruns_t, reruns_free)

/* Returns the JSON report, or NULL. `setting` is NULL or KEY=VALUE. Measured computation is the same in all runs, and
 * the program's output is shown only if it fails. */
json_t *reruns_make(reruns_t *reruns, const char *setting, GError **error);

#endif
