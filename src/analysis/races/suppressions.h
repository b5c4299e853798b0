/* A file of races that are meant. Each line has a pattern for one of the two accesses, or one for each. */
#ifndef RMASIM_ANALYSIS_RACES_SUPPRESSIONS_H
#define RMASIM_ANALYSIS_RACES_SUPPRESSIONS_H

#include "base/error.h"

typedef struct suppressions suppressions_t;

suppressions_t *suppressions_read(const char *path, GError **error);
void suppressions_free(suppressions_t *suppressions);

/* Each array has the names of one access. */
bool suppressions_match(const suppressions_t *suppressions, const GPtrArray *first, const GPtrArray *second);

#endif
