#include "calibrate/bench.h"

#include "calibrate/script.h"
#include "engine/world.h"
#include "network/routing.h"
#include "rma/rma.h"

#include <math.h>

enum { USUAL_PACKET_BYTES = 4096 };

/* Two calls of MPI_Wtime. That is more than a put inside a host takes. */
#define CLOCK_READS_MICROSECONDS 0.05

typedef struct {
    script_t script;
    guint next;
    simtime_t elapsed;
} imitator_t;

typedef struct {
    source_t source;
    imitator_t *ranks;
} imitation_t;

static bool measure_route(bench_t *bench, GError **error)
{
    route_t route;
    if (!topology_route(bench->topology, 0, 1, &route, error))
        return false;
    bench->latency = simtime_to_seconds(route.distance);
    bench->bandwidth = INFINITY;
    for (int i = 0; i < route.count; i++) {
        link_facts_t link = topology_link(bench->topology, route.links[i]);
        bench->latency += link.latency;
        bench->bandwidth = MIN(bench->bandwidth, link.bandwidth);
    }
    return true;
}

bool bench_init(bench_t *bench, topology_t *topology, GError **error)
{
    *bench = (bench_t){.topology = topology};
    if (!topology || !(bench->pair = topology_default(2, 2, error)))
        return false;
    const platform_t *platform = topology_platform(topology);
    const platform_host_t *first = platform_host(platform, 0);
    bench->cores = first->host.cores;
    if (first->hardware)
        bench->hardware = *first->hardware;
    return platform->hosts->len < 2 || measure_route(bench, error);
}

void bench_clear(bench_t *bench)
{
    g_clear_pointer(&bench->topology, topology_free);
    g_clear_pointer(&bench->pair, topology_free);
}

/* Between two hosts, one pair stands for all, with its share of the link and the NIC. */
static int pairs_in_one(const experiment_t *experiment)
{
    bool are_alike = experiment->pattern == PATTERN_BANDWIDTH && experiment->ranks == 2 * experiment->ranks_per_host;
    return are_alike ? experiment->ranks_per_host : 1;
}

bool bench_simulates_a_pair(const experiment_t *experiment)
{
    return experiment->ranks == 2 * pairs_in_one(experiment);
}

bool bench_uses_host(const experiment_t *experiment)
{
    return experiment->ranks_per_host > pairs_in_one(experiment);
}

bool bench_check(const bench_t *bench, const experiment_t *experiment, GError **error)
{
    const platform_t *platform = topology_platform(bench->topology);
    const platform_host_t *first = platform_host(platform, 0);
    g_autofree char *name = experiment_describe(experiment);
    int hosts = experiment_hosts(experiment);
    if (hosts > (int)platform->hosts->len)
        return refuse(error, "%s has too few hosts for %s: give --platform a larger one, or none", platform->path,
                      name);
    if (hosts > 1 && !(bench->latency > 0 && isfinite(bench->bandwidth)))
        return refuse(error, "%s: the route between the first two hosts needs a link and a latency to scale",
                      platform->path);
    if (bench_uses_host(experiment) && (first->has_route_to_itself || first->zone->loopback_bandwidth > 0))
        return refuse(error, "%s has a loopback link, which would stand in for the host's memory in %s: remove it",
                      platform->path, name);
    return true;
}

double bench_work(const experiment_t *experiment, const row_t *row)
{
    int ranks = experiment->ranks / pairs_in_one(experiment);
    command_kind_t kind = experiment->benchmark->kind;
    bool has_packets = ranks > 2 && (experiment_hosts(experiment) > 1 || experiment->pattern == PATTERN_COLLECTIVE);
    double packets = has_packets ? (double)row->bytes / USUAL_PACKET_BYTES : 0;
    if (kind == COMMAND_ALLTOALL || kind == COMMAND_ALLGATHER)
        return (double)ranks * ranks * (1 + packets);
    if (experiment->pattern == PATTERN_COLLECTIVE)
        return ranks * (log2(ranks) + packets);
    return ranks * (experiment->pattern == PATTERN_BANDWIDTH ? experiment->window / 2.0 : 1) * (1 + packets);
}

static next_t next_command(source_t *source, int rank, const reply_t *reply, order_t *order_p,
                           GError **error G_GNUC_UNUSED)
{
    imitator_t *imitator = &((imitation_t *)source)->ranks[rank];
    const script_t *script = &imitator->script;
    guint index = imitator->next++;
    if (index == script->commands->len)
        return NEXT_END;
    imitator->elapsed += ((index == script->clock_stops) - (index == script->clock_starts)) * reply->time;
    command_t command = g_array_index(script->commands, command_t, index);
    *order_p = (order_t){.command = command, .list = g_new(int64_t, command.list_count)};
    for (int64_t i = 0; i < command.list_count; i++)
        order_p->list[i] = command.list_start + i;
    return NEXT_ORDER;
}

static bool run(imitation_t *imitation, const world_request_t *request, GError **error)
{
    g_autoptr(world_t) world = world_new(request, error);
    if (!world)
        return false;
    world->setup.source = &imitation->source;
    world->setup.leaves_windows_alone = true;
    job_t *job = job_new(&world->setup);
    rma_install(job);
    bool done = job_run(job, error);
    job_free(job);
    return done;
}

/* The microseconds of a turn, as the benchmark combines those of its ranks. In more turns than were simulated, a
 * whole ring falls to the pace of its slowest rank. */
static double turn_time(const experiment_t *experiment, const imitator_t *ranks)
{
    bool is_stream = experiment->pattern == PATTERN_BANDWIDTH;
    bool all_count = experiment->ranks > 2 ||
                     (experiment->pattern != PATTERN_LATENCY && !command_is_operation(experiment->benchmark->kind));
    double sum = 0, most = 0;
    int count = !all_count ? 1 : is_stream ? experiment->ranks / 2 : experiment->ranks;
    for (int rank = 0; rank < count; rank++) {
        double time = simtime_to_seconds(MAX(ranks[rank].elapsed, 1)) * 1e6 / ranks[rank].script.timed_turns;
        sum += time;
        most = MAX(most, time);
    }
    bool goes_on = experiment_is_ring(experiment) && ranks->script.row->repetitions > ranks->script.timed_turns;
    return goes_on || (is_stream && experiment_has(experiment, BENCHMARK_OF_IMB)) ? most : sum / count;
}

static double printed_value(const experiment_t *experiment, const row_t *row, double microseconds)
{
    microseconds += experiment->reads_clock ? CLOCK_READS_MICROSECONDS : 0;
    if (experiment->pattern == PATTERN_BANDWIDTH) {
        int senders = experiment_has(experiment, BENCHMARK_BOTH_WAYS) ? experiment->ranks : experiment->ranks / 2;
        return (double)row->bytes * experiment->window * senders / microseconds;
    }
    if (experiment->pattern == PATTERN_AGGREGATE)
        return microseconds / row->repetitions;
    bool takes_turns =
        experiment->benchmark->kind == COMMAND_SEND || experiment->sync == SYNC_FENCE || experiment->sync == SYNC_PSCW;
    return experiment->pattern == PATTERN_LATENCY && takes_turns ? microseconds / 2 : microseconds;
}

/* Of a host whose two cores are that far apart, and otherwise like the machine's. */
static void set_apart(hardware_t *hardware, int cores, apart_t apart)
{
    hardware_complete(hardware, cores);
    double *value = hardware->value;
    value[HARDWARE_MEMORY_BANDWIDTH] *=
        (apart >= APART_DOMAINS ? 2 : 1) / (value[HARDWARE_SOCKETS] * value[HARDWARE_NUMA_DOMAINS]);
    value[HARDWARE_SOCKETS] = 1 + (apart == APART_SOCKETS);
    value[HARDWARE_NUMA_DOMAINS] = 1 + (apart == APART_DOMAINS);
    value[HARDWARE_CACHES] = 1 + (apart == APART_CACHES);
    for (int property = 0; property < HARDWARE_COUNT; property++)
        hardware->is_given[property] = true;
}

static char **hardware_overrides(const bench_t *bench, hardware_t hardware, const experiment_t *experiment)
{
    if (experiment->apart)
        set_apart(&hardware, bench->cores, experiment->apart);
    GPtrArray *overrides = g_ptr_array_new();
    for (int property = 0; bench_uses_host(experiment) && property < HARDWARE_COUNT; property++) {
        const hardware_row_t *row = &hardware_rows[property];
        if (!hardware.is_given[property])
            continue;
        g_autofree char *value = units_spell(hardware.value[property], row->unit);
        g_ptr_array_add(overrides, g_strdup_printf("host.*.%s=%s", row->name, value));
    }
    g_ptr_array_add(overrides, NULL);
    return (char **)g_ptr_array_free(overrides, FALSE);
}

bool bench_predict(const bench_t *bench, const machine_t *machine, const experiment_t *experiment, const row_t *row,
                   double *value_p, GError **error)
{
    int pairs = pairs_in_one(experiment);
    experiment_t simulated = *experiment;
    simulated.ranks /= pairs;
    simulated.ranks_per_host /= pairs;
    profile_t quick = machine->profile;
    quick.net_bandwidth_scale /= pairs;
    quick.nic_message_rate /= pairs;
    if (pairs > 1) {
        quick.nic_miss_time *= MAX(0, pairs - quick.nic_cached_ranks * quick.nic_count * quick.net_rails);
        quick.nic_cached_ranks = 0;
    }
    /* A message that shares its link with no other pair need not be cut into packets. */
    if (bench_simulates_a_pair(experiment))
        quick.net_packet_size = TABLES_MAX_BYTES;

    g_auto(GStrv) overrides = hardware_overrides(bench, machine->hardware, experiment);
    imitation_t imitation = {.source.next = next_command, .ranks = g_new0(imitator_t, simulated.ranks)};
    for (int rank = 0; rank < simulated.ranks; rank++)
        imitation.ranks[rank].script = script_write(&simulated, row, rank);
    world_request_t request = {.profile = &quick,
                               .overrides = overrides,
                               .topology = experiment->apart ? bench->pair : bench->topology,
                               .placement = {.ranks = simulated.ranks, .ranks_per_host = simulated.ranks_per_host}};
    bool done = run(&imitation, &request, error);
    if (done)
        *value_p = printed_value(experiment, row, turn_time(&simulated, imitation.ranks));
    for (int rank = 0; rank < simulated.ranks; rank++)
        g_array_unref(imitation.ranks[rank].script.commands);
    g_free(imitation.ranks);
    return done;
}
