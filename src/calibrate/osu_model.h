/* What an OSU benchmark would print: the engine runs the calls of its timed loop. */
#ifndef RMASIM_CALIBRATE_OSU_MODEL_H
#define RMASIM_CALIBRATE_OSU_MODEL_H

#include "calibrate/osu.h"
#include "network/topology.h"
#include "profile/profile.h"

typedef struct {
    topology_t *topology; /* with a host for each rank of a barrier, and at least two */
    int barrier_ranks;
} osu_bench_t;

/* In the unit of the benchmark's table. Each rank of a pair has a host of its own. */
bool osu_predict(const osu_bench_t *bench, const profile_t *profile, const osu_experiment_t *experiment, int64_t bytes,
                 double *value_p, GError **error);

#endif
