/* The calls that one rank of a benchmark makes for one row of its table. */
#ifndef RMASIM_CALIBRATE_SCRIPT_H
#define RMASIM_CALIBRATE_SCRIPT_H

#include "calibrate/tables.h"

typedef struct {
    const experiment_t *experiment;
    const row_t *row;
    int rank, peer;
    GArray *commands;                /* a list, if one has any, counts up from its `list_start` */
    guint clock_starts, clock_stops; /* before these commands */
    int timed_turns;
} script_t;

/* The caller frees its commands. */
script_t script_write(const experiment_t *experiment, const row_t *row, int rank);

#endif
