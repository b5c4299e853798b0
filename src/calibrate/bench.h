/* What a benchmark would print: the engine runs the calls of its timed loop. */
#ifndef RMASIM_CALIBRATE_BENCH_H
#define RMASIM_CALIBRATE_BENCH_H

#include "calibrate/tables.h"
#include "network/topology.h"
#include "platform/hardware.h"
#include "profile/profile.h"

/* The platform that benchmarks run on, from its first host on. */
typedef struct {
    topology_t *topology;
    topology_t *pair;          /* a host of two cores */
    double latency, bandwidth; /* between the first two hosts */
    int cores;                 /* of the first host */
    hardware_t hardware;       /* what the platform gives of that host */
} bench_t;

/* All that a calibration may change. The links are the bench's, times net.latency-scale and net.bandwidth-scale. */
typedef struct {
    profile_t profile;
    hardware_t hardware;
} machine_t;

/* It takes the topology, and must be cleared whatever it returns. */
bool bench_init(bench_t *bench, topology_t *topology, GError **error);
void bench_clear(bench_t *bench);

/* Refuses an experiment that the platform has no room for. */
bool bench_check(const bench_t *bench, const experiment_t *experiment, GError **error);

/* Whether it takes only two ranks to predict. */
bool bench_simulates_a_pair(const experiment_t *experiment);

/* Whether its prediction can depend on the inside of a host. */
bool bench_uses_host(const experiment_t *experiment);

/* Roughly the messages and packets that a prediction simulates in each turn. */
double bench_work(const experiment_t *experiment, const row_t *row);

/* In the unit of the benchmark's table. */
bool bench_predict(const bench_t *bench, const machine_t *machine, const experiment_t *experiment, const row_t *row,
                   double *value_p, GError **error);

#endif
