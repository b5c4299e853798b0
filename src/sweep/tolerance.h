/* Finds by how much something may get worse before a run slows down by a given share. */
#ifndef RMASIM_SWEEP_TOLERANCE_H
#define RMASIM_SWEEP_TOLERANCE_H

#include "base/error.h"

enum { TOLERANCE_MOST_FACTOR = 10000 };

/* Gives the run's relative slowdown with that thing worse by `factor`, which is above 1. */
typedef bool (*slowdown_t)(void *context, double factor, double *slowdown_p, GError **error);

typedef struct {
    double factor, slowdown; /* the largest that was tried and tolerated; 1 and 0 if none was */
    bool is_bounded;         /* it has reached the limit, or a larger one has passed that */
    bool is_erratic;         /* the slowdown has fallen where the factor rose */
    int runs;
} tolerance_t;

/* `slope` is a guess at the slowdown for a factor of 2, and may be 0. */
bool tolerance_find(slowdown_t measure, void *context, double limit, double slope, tolerance_t *tolerance_p,
                    GError **error);

#endif
