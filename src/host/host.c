/* Where each rank's core is, and how far it is from the others. */
#include "host/state.h"

struct hosts {
    hosts_config_t config;
    int *core_of;          /* by endpoint */
    int *endpoints_on;     /* by host */
    host_state_t **states; /* by host; NULL until needed */
    /* Likewise: the state of a host that is built and filled alike, which is then more likely to be in the cache. */
    const host_state_t **twins, *latest_twin;
};

static hardware_t hardware_of(const hosts_t *hosts, int host, int *cores_p)
{
    const hosts_config_t *config = &hosts->config;
    hardware_t hardware = config->hardware_of(config->context, host);
    *cores_p = MAX(hosts->endpoints_on[host], config->hosts[host].cores);
    hardware_complete(&hardware, *cores_p);
    return hardware;
}

/* How many sockets a host's endpoints are dealt to. Cores that do not divide evenly are taken in order. */
static int sockets_in_turn(const hosts_t *hosts, const hardware_t *hardware, int cores)
{
    int sockets = (int)hardware->value[HARDWARE_SOCKETS];
    return hosts->config.deals_to_sockets && cores % sockets == 0 ? sockets : 1;
}

/* Among the cores that have a rank, which are numbered socket by socket. */
static int first_of_socket(int socket, int sockets, int used)
{
    return socket * (used / sockets) + MIN(socket, used % sockets);
}

static void deal_to_sockets(hosts_t *hosts)
{
    const hosts_config_t *config = &hosts->config;
    g_autofree int *sockets_of = g_new0(int, config->host_count);
    for (int endpoint = 0; endpoint < config->endpoints; endpoint++) {
        int host = config->host_of[endpoint], turn = hosts->core_of[endpoint], used = hosts->endpoints_on[host], cores;
        if (used == 1)
            continue;
        if (!sockets_of[host]) {
            hardware_t hardware = hardware_of(hosts, host, &cores);
            sockets_of[host] = sockets_in_turn(hosts, &hardware, cores);
        }
        int sockets = sockets_of[host];
        hosts->core_of[endpoint] = first_of_socket(turn % sockets, sockets, used) + turn / sockets;
    }
}

hosts_t *hosts_new(const hosts_config_t *config)
{
    hosts_t *hosts = g_new(hosts_t, 1);
    *hosts = (hosts_t){.config = *config,
                       .core_of = g_new0(int, config->endpoints),
                       .endpoints_on = g_new0(int, config->host_count),
                       .states = g_new0(host_state_t *, config->host_count),
                       .twins = g_new0(const host_state_t *, config->host_count)};
    for (int endpoint = 0; endpoint < config->endpoints; endpoint++)
        hosts->core_of[endpoint] = hosts->endpoints_on[config->host_of[endpoint]]++;
    if (config->deals_to_sockets)
        deal_to_sockets(hosts);
    return hosts;
}

static void free_state(host_state_t *host)
{
    g_clear_pointer(&host->recent_lines, g_hash_table_unref);
    g_clear_pointer(&host->older_lines, g_hash_table_unref);
    g_free(host->caches);
    g_free(host->domains);
    g_free(host->sockets);
    g_free(host);
}

void hosts_free(hosts_t *hosts)
{
    for (int host = 0; host < hosts->config.host_count; host++)
        g_clear_pointer(&hosts->states[host], free_state);
    g_free(hosts->states);
    g_free(hosts->twins);
    g_free(hosts->endpoints_on);
    g_free(hosts->core_of);
    g_free(hosts);
}

static void join(channel_t *channel, int core)
{
    if (channel->core_count++ == 0)
        channel->first_core = core;
}

static host_state_t *new_state(const hosts_t *hosts, int index)
{
    int used = hosts->endpoints_on[index], cores;
    host_state_t *host = g_malloc0(sizeof *host + used * sizeof(core_t));
    host->core_of = hosts->core_of;
    host->core_count = used;
    host->hardware = hardware_of(hosts, index, &cores);

    const double *value = host->hardware.value;
    int64_t sockets = (int64_t)value[HARDWARE_SOCKETS], domains = sockets * (int64_t)value[HARDWARE_NUMA_DOMAINS];
    int64_t caches = domains * (int64_t)value[HARDWARE_CACHES];
    host->domain_bandwidth = value[HARDWARE_MEMORY_BANDWIDTH] / (double)domains;
    host->caches = g_new0(channel_t, caches);
    host->domains = g_new0(channel_t, domains);
    host->sockets = g_new0(channel_t, sockets);
    int dealt = sockets_in_turn(hosts, &host->hardware, cores);
    for (int number = 0, socket = 0; number < used; number++) {
        socket += number == first_of_socket(socket + 1, dealt, used);
        int place = socket * (cores / dealt) + number - first_of_socket(socket, dealt, used);
        core_t *core = &host->cores[number];
        core->cache = (int)(place * caches / cores);
        core->domain = (int)(place * domains / cores);
        core->socket = (int)(place * sockets / cores);
        join(&host->caches[core->cache], number);
        join(&host->domains[core->domain], number);
        join(&host->sockets[core->socket], number);
    }
    return host;
}

host_state_t *host_state(hosts_t *hosts, int endpoint)
{
    int index = hosts->config.host_of[endpoint];
    if (G_UNLIKELY(!hosts->states[index]))
        hosts->states[index] = new_state(hosts, index);
    return hosts->states[index];
}

simtime_t host_core_latency(const host_state_t *host, int core, int other)
{
    if (core == other)
        return 0;
    const core_t *here = &host->cores[core], *there = &host->cores[other];
    int distance = (here->cache != there->cache) + (here->domain != there->domain) + (here->socket != there->socket);
    return simtime_from_seconds(host->hardware.value[HARDWARE_CACHE_LATENCY + distance]);
}

static bool are_twins(const host_state_t *one, const host_state_t *other)
{
    bool are_alike = one->core_count == other->core_count;
    for (int distance = HARDWARE_CACHE_LATENCY; distance <= HARDWARE_CROSS_SOCKET_LATENCY; distance++)
        are_alike &= one->hardware.value[distance] == other->hardware.value[distance];
    for (int i = 0; are_alike && i < one->core_count; i++)
        are_alike = one->cores[i].cache == other->cores[i].cache && one->cores[i].domain == other->cores[i].domain &&
                    one->cores[i].socket == other->cores[i].socket;
    return are_alike;
}

simtime_t host_line_latency(hosts_t *hosts, int endpoint, int other)
{
    const host_state_t **twin = &hosts->twins[hosts->config.host_of[endpoint]];
    if (G_UNLIKELY(!*twin)) {
        const host_state_t *own = host_state(hosts, endpoint), *latest = hosts->latest_twin;
        *twin = hosts->latest_twin = latest && are_twins(own, latest) ? latest : own;
    }
    return host_core_latency(*twin, hosts->core_of[endpoint], hosts->core_of[other]);
}

simtime_t host_stream_time(hosts_t *hosts, int endpoint, simtime_t latency, int64_t bytes)
{
    int64_t further_lines = (bytes - 1) / HOST_LINE_BYTES;
    return simtime_from_seconds(simtime_to_seconds(latency) * (double)further_lines /
                                host_state(hosts, endpoint)->hardware.value[HARDWARE_LINES_IN_FLIGHT]);
}
