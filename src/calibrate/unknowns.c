#include "calibrate/unknowns.h"

#include <math.h>

/* `typical` stands in for a default of 0. Where it is 0 too, that default is a choice of protocol, and stays. */
static const struct {
    const char *name;
    reach_t reach;
    double typical, spread;
} costs[] = {
    {"net.latency-scale", OF_NETWORK, 1, 3},
    {"net.bandwidth-scale", OF_NETWORK, 1, 3},
    {"message.send", OF_NETWORK, 100e-9, 0.7},
    {"message.receive", OF_NETWORK, 100e-9, 0.5},
    {"message.copy-bandwidth", OF_BOTH, 20e9, 1},
    {"message.rendezvous-cost", OF_BOTH, 100e-9, 2},
    {"nic.message-rate", OF_NETWORK, 1e9, 2},
    {"nic.miss-time", OF_NETWORK, 10e-9, 2},
    {"nic.atomic-rate", OF_BOTH, 100e6, 0.5},
    {"nic.answer-latency", OF_NETWORK, 100e-9, 1},
    {"nic.ack-latency", OF_NETWORK, 100e-9, 1},
    {"nic.read-latency", OF_NETWORK, 100e-9, 2},
    {"nic.dma-latency", OF_NETWORK, 200e-9, 3},
    {"nic.rdma-latency", OF_NETWORK, 100e-9, 2},
    {"nic.staging-bandwidth", OF_NETWORK, 20e9, 2},
    {"nic.write-bandwidth", OF_NETWORK, 12e9, 2},
    {"nic.read-bandwidth", OF_NETWORK, 12e9, 2},
    {"rma.issue", OF_BOTH, 30e-9, 0.7},
    {"rma.serve", OF_BOTH, 30e-9, 1},
    {"datatype.reduce", OF_BOTH, 0.5e-9, 1.5},
    {"datatype.cached-reduce", OF_BOTH, 0.3e-9, 1},
    {"accumulate.cost", OF_BOTH, 50e-9, 1},
    {"accumulate.fetch-cost", OF_BOTH, 50e-9, 1.5},
    {"lock.cost", OF_BOTH, 50e-9, 0.7},
    {"lock.serve", OF_NETWORK, 100e-9, 1.5},
    {"flush.cost", OF_BOTH, 30e-9, 0.7},
    {"fence.cost", OF_BOTH, 50e-9, 1.5},
    {"pscw.start-cost", OF_BOTH, 50e-9, 1.5},
    {"collective.round", OF_BOTH, 50e-9, 3},
    {"collective.block", OF_BOTH, 20e-9, 1},
    {"window.create-cost", OF_BOTH, 50e-9, 2},
    {"window.dynamic-cost", OF_BOTH, 50e-9, 2},
    {"message.send-tail", OF_NETWORK, 1e-6, 1},
    {"message.read", OF_NETWORK, 1e-6, 1},
    {"rma.signal", OF_NETWORK, 1e-6, 1},
    {"message.stream-bandwidth", OF_NETWORK, 10e9, 2},
    {"progress.flag-interval", OF_HOST, 0, 1},
    {"shm.latency", OF_HOST, 20e-9, 1},
    {"shm.send", OF_HOST, 60e-9, 0.7},
    {"shm.send-tail", OF_HOST, 30e-9, 1},
    {"shm.receive", OF_HOST, 60e-9, 0.7},
    {"shm.match", OF_HOST, 20e-9, 2},
    {"shm.receive-per-rank", OF_HOST, 2e-9, 1.5},
    {"shm.bandwidth", OF_HOST, 10e9, 1.5},
    {"shm.eager-bandwidth", OF_HOST, 20e9, 1.5},
    {"shm.single-copy-cost", OF_HOST, 300e-9, 1.5},
    {"shm.direct-cost", OF_HOST, 30e-9, 1.5},
    {"shm.copy-bandwidth", OF_HOST, 10e9, 1.5},
    {"shm.sync-cost", OF_HOST, 10e-9, 1.5},
    {"shm.lock-cost", OF_HOST, 20e-9, 1},
    {"shm.group-cost", OF_HOST, 20e-9, 1.5},
    {"shm.accumulate-cost", OF_HOST, 50e-9, 1.5},
    {"shm.datatype-cost", OF_HOST, 20e-9, 1.5},
    {"shm.accumulate-hold", OF_HOST, 50e-9, 1.5},
    {"shm.atomic-latency", OF_HOST, 0, 1},
    {"cache-latency", OF_HOST, 0, 0.7},
    {"numa-latency", OF_HOST, 0, 0.7},
    {"socket-latency", OF_HOST, 0, 0.7},
    {"cross-socket-latency", OF_HOST, 0, 0.7},
    {"cache-bandwidth", OF_HOST, 0, 1},
    {"core-bandwidth", OF_HOST, 0, 0.7},
    {"socket-bandwidth", OF_HOST, 0, 0.7},
    {"memory-bandwidth", OF_HOST, 0, 0.7},
};

/* Tables have sizes that are powers of two, and an eager limit lies just below one, as it includes a header. */
static const struct {
    const char *name;
    reach_t reach;
    int64_t least, most, offset;
} thresholds[] = {
    {"nic.inline-limit", OF_NETWORK, 16, 1024, 0},    {"message.eager-limit", OF_NETWORK, 2048, 1 << 20, -1},
    {"nic.staging-size", OF_NETWORK, 1024, 65536, 0}, {"datatype.cached-size", OF_BOTH, 1024, 1 << 18, 0},
    {"shm.eager-limit", OF_HOST, 256, 1 << 20, -1},   {"lines-in-flight", OF_HOST, 4, 128, 0},
    {"nic.cached-ranks", OF_NETWORK, 4, 128, 0},      {"cache-size", OF_HOST, 1 << 18, 1 << 28, 0},
};

_Static_assert(G_N_ELEMENTS(costs) + G_N_ELEMENTS(thresholds) <= UNKNOWNS_MAX, "a solution has room for all");

/* What the tables show at a glance. */
typedef struct {
    reach_t reach;
    double latency, bandwidth, read_bandwidth, message_rate; /* between hosts, or 0 */
    double copy_bandwidth;                                   /* of each rank of a crowded host, at best */
    int copiers, pairs;
    bool has_varied_pairs, has_gets, has_both_ways, has_crowded_host, has_operations_on_host;
    unsigned flavors; /* a bit for each */
} survey_t;

reach_t unknowns_reach_of(const experiment_t *experiment)
{
    return (experiment_hosts(experiment) > 1 ? OF_NETWORK : 0) | (bench_uses_host(experiment) ? OF_HOST : 0);
}

static void survey_pair(survey_t *survey, const experiment_t *experiment, const row_t *row)
{
    const int64_t large = 1 << 16;
    command_kind_t kind = experiment->benchmark->kind;
    double bandwidth = (double)row->bytes * 1e6 / row->value;
    if (experiment->pattern == PATTERN_BANDWIDTH)
        bandwidth = row->value * (experiment_has(experiment, BENCHMARK_BOTH_WAYS) ? 0.5e6 : 1e6);
    if (experiment->pattern == PATTERN_LATENCY || experiment->pattern == PATTERN_RING) {
        double latency = row->value * 1e-6 / (kind == COMMAND_SEND ? 1.5 : 4);
        survey->latency = survey->latency > 0 ? MIN(survey->latency, latency) : latency;
    }
    if (row->bytes >= large)
        survey->bandwidth = MAX(survey->bandwidth, bandwidth);
    if (row->bytes >= large && kind == COMMAND_GET)
        survey->read_bandwidth = MAX(survey->read_bandwidth, bandwidth);
    if (experiment->ranks > 2 && experiment->pattern == PATTERN_BANDWIDTH) {
        survey->message_rate = MAX(survey->message_rate, bandwidth / (double)row->bytes);
        survey->has_varied_pairs |= survey->pairs && survey->pairs != experiment->ranks / 2;
        survey->pairs = experiment->ranks / 2;
    }
}

static void survey_crowd(survey_t *survey, const experiment_t *experiment, const row_t *row)
{
    double bandwidth = experiment->pattern == PATTERN_BANDWIDTH
                           ? row->value * 1e6 / experiment->ranks
                           : (experiment->pattern == PATTERN_EXCHANGE ? 2 : 1) * (double)row->bytes * 1e6 / row->value;
    if (experiment->ranks > survey->copiers)
        survey->copy_bandwidth = 0;
    survey->copiers = MAX(survey->copiers, experiment->ranks);
    if (experiment->ranks == survey->copiers)
        survey->copy_bandwidth = MAX(survey->copy_bandwidth, bandwidth);
}

/* What those ranks read and write in one cache. */
static double crowd_bandwidth(const bench_t *bench, const survey_t *survey)
{
    hardware_t hardware = bench->hardware;
    hardware_complete(&hardware, bench->cores);
    const double *value = hardware.value;
    double cores = bench->cores / (value[HARDWARE_SOCKETS] * value[HARDWARE_NUMA_DOMAINS] * value[HARDWARE_CACHES]);
    return 2 * survey->copy_bandwidth * CLAMP(cores, 1, survey->copiers);
}

static survey_t survey_tables(const GPtrArray *tables)
{
    survey_t survey = {0};
    for (guint i = 0; i < tables->len; i++) {
        const table_t *table = tables->pdata[i];
        const experiment_t *experiment = &table->experiment;
        reach_t reach = unknowns_reach_of(experiment);
        survey.reach |= reach;
        survey.has_gets |= reach == OF_NETWORK && experiment->benchmark->kind == COMMAND_GET;
        survey.has_both_ways |= reach == OF_NETWORK && (experiment_has(experiment, BENCHMARK_BOTH_WAYS) ||
                                                        experiment->pattern == PATTERN_RING);
        survey.has_crowded_host |= (reach & OF_HOST) && experiment->ranks_per_host > 2;
        if (command_is_operation(experiment->benchmark->kind)) {
            survey.flavors |= 1U << experiment->flavor;
            survey.has_operations_on_host |= reach == OF_HOST;
        }
        for (guint row = 0; experiment->pattern != PATTERN_COLLECTIVE && row < table->rows->len; row++) {
            if (reach == OF_NETWORK)
                survey_pair(&survey, experiment, table_row(table, row));
            else if (reach == OF_HOST && experiment->ranks > 2)
                survey_crowd(&survey, experiment, table_row(table, row));
        }
    }
    return survey;
}

/* Tables without contention cannot tell where in an accumulate its cost lies. MPICH holds its mutex for the whole of
 * one, and Open MPI its spinlock only for the data. */
static bool is_in_protocols(const char *name, const profile_t *base)
{
    static const char *const of_sockets[] = {"message.send-tail", "message.read", "rma.signal",
                                             "message.stream-bandwidth", NULL};
    static const char *const of_mutex[] = {"shm.accumulate-hold", "shm.datatype-cost", NULL};
    bool has_mutex = base->shm_accumulate_lock == GUARD_MUTEX;
    bool has_sockets = base->message_rendezvous == RENDEZVOUS_SOFTWARE;
    if (g_strv_contains(of_sockets, name))
        return has_sockets;
    /* Over sockets, a barrier is what shows the cost of reading them, and its rounds must not take that over. */
    if (g_str_equal(name, "collective.round"))
        return !has_sockets;
    return has_mutex ? !g_str_equal(name, "shm.accumulate-cost") : !g_strv_contains(of_mutex, name);
}

/* Without certain tables, each of these would only take over a part of another cost. */
static bool is_shown(const char *name, const survey_t *survey)
{
    const struct {
        const char *name;
        bool is_shown;
    } needs[] = {{"message.stream-bandwidth", survey->has_both_ways},
                 {"nic.miss-time", survey->has_varied_pairs},
                 {"nic.read-latency", survey->has_gets},
                 {"cache-latency", survey->has_crowded_host},
                 {"shm.match", survey->has_operations_on_host},
                 {"shm.receive-per-rank", survey->has_crowded_host},
                 {"memory-bandwidth", survey->has_crowded_host},
                 {"socket-bandwidth", survey->has_crowded_host},
                 {"window.create-cost", survey->flavors & (1U << WINDOW_ALLOCATE)},
                 {"window.dynamic-cost", survey->flavors & ~(1U << WINDOW_DYNAMIC)}};
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (g_str_equal(name, needs[i].name))
            return needs[i].is_shown;
    return true;
}

/* Where the search for a cost begins, or 0 to leave it alone. A limit must begin where it bites, or it has no slope. */
static double centre_of(const char *name, double value, const bench_t *bench, const profile_t *base,
                        const survey_t *survey)
{
    if (g_str_equal(name, "net.latency-scale") && survey->latency > 0)
        return survey->latency / bench->latency;
    if (g_str_equal(name, "net.bandwidth-scale") && survey->bandwidth > 0)
        return survey->bandwidth / bench->bandwidth;
    if (g_str_equal(name, "nic.write-bandwidth"))
        return 0.9 * survey->bandwidth;
    if (g_str_equal(name, "nic.read-bandwidth"))
        return 0.9 * survey->read_bandwidth;
    if (g_str_equal(name, "nic.message-rate"))
        return survey->message_rate;
    if (g_str_equal(name, "cache-bandwidth"))
        return crowd_bandwidth(bench, survey);
    if (g_str_equal(name, "message.stream-bandwidth"))
        value = survey->bandwidth;
    return is_in_protocols(name, base) && is_shown(name, survey) ? value : 0;
}

static bool find_unknown(const char *name, reach_t reach, const bench_t *bench, const survey_t *survey,
                         unknown_t *unknown_p)
{
    *unknown_p = (unknown_t){profile_find_key(name, NULL), hardware_find(name), reach, .is_searched = true};
    return (reach & survey->reach) && (unknown_p->key || !bench->hardware.is_given[unknown_p->property]);
}

GArray *unknowns_list(const bench_t *bench, const machine_t *base, const GPtrArray *tables)
{
    survey_t survey = survey_tables(tables);
    GArray *unknowns = g_array_new(FALSE, FALSE, sizeof(unknown_t));
    unknown_t unknown;
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        if (!find_unknown(costs[i].name, costs[i].reach, bench, &survey, &unknown))
            continue;
        double value = unknown_get(&unknown, bench, base);
        double centre = centre_of(costs[i].name, value > 0 ? value : costs[i].typical, bench, &base->profile, &survey);
        unknown.is_searched = centre > 0;
        unknown.centre = centre > 0 ? log(centre) : 0;
        unknown.spread = costs[i].spread;
        g_array_append_val(unknowns, unknown);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++) {
        if (!find_unknown(thresholds[i].name, thresholds[i].reach, bench, &survey, &unknown))
            continue;
        unknown.least = thresholds[i].least;
        unknown.most = thresholds[i].most;
        unknown.offset = thresholds[i].offset;
        g_array_append_val(unknowns, unknown);
    }
    return unknowns;
}

double unknown_get(const unknown_t *unknown, const bench_t *bench, const machine_t *machine)
{
    if (unknown->key)
        return profile_get_number(&machine->profile, unknown->key);
    hardware_t hardware = machine->hardware;
    hardware_complete(&hardware, bench->cores);
    return hardware.value[unknown->property];
}

void unknown_set(const unknown_t *unknown, machine_t *machine, double value)
{
    if (unknown->key) {
        profile_set_number(&machine->profile, unknown->key, value);
        return;
    }
    const hardware_row_t *row = &hardware_rows[unknown->property];
    machine->hardware.value[unknown->property] = CLAMP(value, row->least, row->most);
    machine->hardware.is_given[unknown->property] = true;
}

void unknown_reset(const unknown_t *unknown, machine_t *machine, const machine_t *base)
{
    if (unknown->key)
        unknown_set(unknown, machine, profile_get_number(&base->profile, unknown->key));
    else
        machine->hardware.is_given[unknown->property] = false;
}

char *unknown_format(const unknown_t *unknown, const bench_t *bench, const machine_t *machine)
{
    if (unknown->key)
        return profile_format(&machine->profile, unknown->key);
    return g_strdup(units_format(unknown_get(unknown, bench, machine), hardware_rows[unknown->property].unit).text);
}

void unknown_round(const unknown_t *unknown, const bench_t *bench, machine_t *machine)
{
    g_autofree char *rounded = unknown_format(unknown, bench, machine);
    if (unknown->key)
        profile_set(&machine->profile, unknown->key->name, rounded, NULL);
    else
        hardware_set(&machine->hardware, unknown->property, rounded, NULL);
}
