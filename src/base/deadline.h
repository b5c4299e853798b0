/* The limit on wall time, which Ctrl-C can bring forward. */
#ifndef RMASIM_BASE_DEADLINE_H
#define RMASIM_BASE_DEADLINE_H

#include "base/error.h"

/* After that many seconds, sets `*stopped` and keeps interrupting system calls. 0 seconds take the limit away. */
void deadline_set(double seconds, bool *stopped);

/* Fails once the limit has been reached. */
bool deadline_check(GError **error);

/* From now on SIGINT and SIGTERM make the limit pass at once. A second one ends the process, and so does the first if
 * the run has not stopped after some seconds. */
void deadline_catch_interrupts(void);

/* Gives the signals their old effect again, unless one has come. Returns that one, or 0. */
int deadline_release_interrupts(void);

bool deadline_was_interrupted(void);

/* "interrupted by SIGINT" */
const char *deadline_describe_interrupt(int number);

/* Ends the process as that signal would have, so that a shell's loop stops too. */
void deadline_die_of(int number);

#endif
