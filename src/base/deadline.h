/* The limit on wall time. */
#ifndef RMASIM_BASE_DEADLINE_H
#define RMASIM_BASE_DEADLINE_H

#include "base/error.h"

/* After that many seconds, sets `*stopped` and keeps interrupting system calls. 0 seconds take the limit away. */
void deadline_set(double seconds, bool *stopped);

/* Fails once the limit has been reached. */
bool deadline_check(GError **error);

#endif
