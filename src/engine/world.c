#include "engine/world.h"

#include "engine/message.h"

changes_request_t world_changes(const profile_t *profile, char **overrides)
{
    return (changes_request_t){.latency_scale = profile->net_latency_scale,
                               .bandwidth_scale = profile->net_bandwidth_scale,
                               .nics = profile->nic_count,
                               .rails = profile->net_rails,
                               .overrides = overrides};
}

static simtime_t local_distance(void *context, int source, int destination)
{
    const job_setup_t *setup = context;
    return simtime_from_seconds(setup->profile->shm_lines *
                                simtime_to_seconds(host_line_latency(setup->hosts, source, destination)));
}

static hardware_t hardware_of(const void *network, int host)
{
    return network_host_hardware(network, host);
}

static network_config_t network_config(const world_request_t *request, job_setup_t *setup)
{
    const profile_t *profile = request->profile;
    return (network_config_t){.model = profile->net_model,
                              .routing = profile->net_routing,
                              .changes = world_changes(profile, request->overrides),
                              .packet_bytes = profile->net_packet_size,
                              .window_bytes = profile->net_window,
                              .message_gap = profile_time_at(profile->nic_message_rate, 1),
                              .miss_time = profile->nic_miss_time,
                              .inline_bytes = profile->nic_inline_limit + profile->nic_header,
                              .cached_endpoints = profile->nic_cached_ranks,
                              .atomic_gap = profile_time_at(profile->nic_atomic_rate, 1),
                              .local_latency = profile->shm_latency,
                              .local_bandwidth = profile->shm_bandwidth,
                              .local_distance = profile->shm_memory == MEMORY_HOST ? local_distance : NULL,
                              .context = setup,
                              .prepare_arrival = message_prepare_arrival,
                              .shrink = message_shrink,
                              .first_background = request->background.ranks ? request->placement.ranks : 0};
}

static bool place_background(world_t *world, const world_request_t *request, const host_t *hosts, int host_count,
                             GError **error)
{
    int first = request->placement.ranks, ranks = request->background.ranks;
    g_autofree int *host_of =
        placement_make_beside(&request->background, hosts, host_count, world->host_of, first, error);
    if (!host_of)
        return false;
    world->background_ranks = ranks;
    world->host_of = g_renew(int, world->host_of, first + ranks);
    memcpy(world->host_of + first, host_of, ranks * sizeof *host_of);
    return true;
}

job_setup_t world_background_setup(const world_t *world)
{
    job_setup_t setup = world->setup;
    setup.first_endpoint = setup.ranks;
    setup.host_of += setup.ranks;
    setup.ranks = world->background_ranks;
    setup.time_limit = 0;
    return setup;
}

world_t *world_new(const world_request_t *request, GError **error)
{
    g_autoptr(world_t) world = g_new0(world_t, 1);
    int host_count;
    const host_t *hosts = topology_hosts(request->topology, &host_count);
    world->host_of = placement_make(&request->placement, hosts, host_count, error);
    if (!world->host_of || (request->background.ranks && !place_background(world, request, hosts, host_count, error)))
        return NULL;

    job_setup_t *setup = &world->setup;
    *setup = (job_setup_t){.profile = request->profile,
                           .topology = request->topology,
                           .events = events_new(),
                           .ranks = request->placement.ranks,
                           .host_of = world->host_of,
                           .seed = request->placement.seed};
    network_config_t config = network_config(request, setup);
    int endpoints = setup->ranks + world->background_ranks;
    setup->network = network_new(setup->topology, &config, setup->events, world->host_of, endpoints, error);
    if (!setup->network)
        return NULL;
    if (request->profile->shm_memory == MEMORY_HOST)
        setup->hosts =
            hosts_new(&(hosts_config_t){hosts, host_count, world->host_of, endpoints, hardware_of, setup->network,
                                        request->profile->shm_pinning == PINNING_SOCKETS && setup->ranks > 2});
    return g_steal_pointer(&world);
}

void world_free(world_t *world)
{
    g_clear_pointer(&world->setup.hosts, hosts_free);
    g_clear_pointer(&world->setup.network, network_free);
    g_clear_pointer(&world->setup.events, events_free);
    g_free(world->host_of);
    g_free(world);
}
