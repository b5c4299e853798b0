/* Runs a pass of a program out of sight. What it prints is kept, and shown only if it fails. */
#ifndef RMASIM_CLI_BACKSTAGE_H
#define RMASIM_CLI_BACKSTAGE_H

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    int streams[3];     /* this process's own standard ones */
    int printed;        /* takes the place of the last two */
    off_t input_offset; /* or -1 for a pipe or a terminal, which the pass does not get */
} backstage_t;

bool backstage_enter(backstage_t *backstage, GError **error);
void backstage_leave(backstage_t *backstage, bool shows_output);

#endif
