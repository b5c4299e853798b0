/* A child process, and every file that it and its descendants look for.
 *
 * The command line does not name all inputs: profiles inherit, programs load libraries and read input decks. So the
 * kernel pauses each call that opens a path until the file has been stamped (see seccomp_unotify(2)), and then carries
 * it out unchanged. */
#ifndef RMASIM_SWEEP_CHILD_H
#define RMASIM_SWEEP_CHILD_H

#include "report/page.h"

typedef struct sweep_child sweep_child_t;

/* `status` is 128 + n for signal n. `inputs` is NULL if the system did not show them all. The child is freed next. */
typedef void (*sweep_child_ended_t)(int status, json_t *inputs, void *context);

/* Starts argv[0], which writes to the file `log`, and is killed if this process dies. Paths that begin with
 * `own_files`, which must last, are no inputs. The default main loop must run. */
sweep_child_t *sweep_child_start(char **argv, const char *log, const char *own_files, sweep_child_ended_t ended,
                                 void *context, GError **error);

void sweep_child_signal(const sweep_child_t *child, int signal_number);

#endif
