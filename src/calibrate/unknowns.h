/* What a calibration may fit: keys of the profile, and properties of the hosts. */
#ifndef RMASIM_CALIBRATE_UNKNOWNS_H
#define RMASIM_CALIBRATE_UNKNOWNS_H

#include "calibrate/bench.h"

/* The tables that can bear on it. */
typedef enum { OF_NETWORK = 1, OF_HOST = 2, OF_BOTH = OF_NETWORK | OF_HOST } reach_t;

typedef struct {
    const profile_key_t *key; /* NULL for a property */
    hardware_property_t property;
    reach_t reach;
    double centre, spread;       /* of a cost, as logarithms: where its search begins, and how far machines differ */
    int64_t least, most, offset; /* of a threshold: the candidates double, and then have the offset added */
    bool is_searched;            /* and else the tables have nothing to say of it */
} unknown_t;

enum { UNKNOWNS_MAX = 80 };

/* An array of unknown_t. It leaves out what the bench's platform gives, and what is out of all tables' reach. */
GArray *unknowns_list(const bench_t *bench, const machine_t *base, const GPtrArray *tables);

reach_t unknowns_reach_of(const experiment_t *experiment);

static inline bool unknown_is_threshold(const unknown_t *unknown)
{
    return unknown->most > 0;
}

double unknown_get(const unknown_t *unknown, const bench_t *bench, const machine_t *machine);
void unknown_set(const unknown_t *unknown, machine_t *machine, double value);
void unknown_reset(const unknown_t *unknown, machine_t *machine, const machine_t *base);

/* As a file would have it, for g_free. */
char *unknown_format(const unknown_t *unknown, const bench_t *bench, const machine_t *machine);

/* Gives it the value that its file will. */
void unknown_round(const unknown_t *unknown, const bench_t *bench, machine_t *machine);

#endif
