/* Copies and reductions.
 *
 *   core <--> its cache, shared by that cache's cores <--> the memory of its NUMA domain, shared by that domain's cores
 *
 * A copy's footprint is its two buffers, or the working set that it is part of. Nothing misses the cache while the
 * footprints of its cores fit it, and everything does from twice that on. What misses goes at the core's own bandwidth
 * to memory, if that is slower.
 *
 * Cache and memory each carry the bytes in the order in which they were booked, which keeps the total right. But no
 * copy takes longer than with an equal share, so a short one does not wait for the end of a long one. */
#include "host/state.h"

/* The share of its traffic that misses. Other cores count if they have copied since `since`. */
static double miss_ratio(const host_state_t *host, const core_t *core, simtime_t since)
{
    const channel_t *cache = &host->caches[core->cache];
    double size = host->hardware.value[HARDWARE_CACHE_SIZE], wanted = (double)core->footprint;
    if (wanted * cache->core_count <= size)
        return 0;
    for (const core_t *other = host->cores + cache->first_core, *end = other + cache->core_count; other < end; other++)
        if (other != core && other->copies_until > since)
            wanted += (double)other->footprint;
    return CLAMP(wanted / size - 1, 0, 1);
}

/* Books the channel for `seconds` of its whole bandwidth. Returns how long that takes, but at least `least`. */
static simtime_t pass(const host_state_t *host, const core_t *core, channel_t *channel, double seconds, simtime_t start,
                      simtime_t least)
{
    channel->free_at = MIN(MAX(channel->free_at, start) + simtime_from_seconds(seconds), 2 * SIMTIME_LIMIT);
    simtime_t in_order = channel->free_at - start;
    if (in_order <= least)
        return least;
    int users = 1;
    for (const core_t *other = host->cores + channel->first_core, *end = other + channel->core_count; other < end;
         other++)
        users += other != core && other->copies_until > start;
    simtime_t shared = simtime_from_seconds(seconds * users);
    return MAX(least, MIN(in_order, shared));
}

host_cost_t host_copy(hosts_t *hosts, int endpoint, int64_t bytes, int64_t working_set, host_traffic_t traffic,
                      simtime_t cached_time, simtime_t start)
{
    host_state_t *host = host_state(hosts, endpoint);
    core_t *core = &host->cores[host->core_of[endpoint]];
    const double *value = host->hardware.value;
    double moved = (double)bytes * traffic, in_cache = moved / value[HARDWARE_CACHE_BANDWIDTH];
    double cached = MAX(simtime_to_seconds(cached_time), in_cache);
    double uncached = MAX(cached, moved / MIN(value[HARDWARE_CORE_BANDWIDTH], host->domain_bandwidth));
    core->footprint = MAX(2 * MIN(bytes, INT64_MAX / 2), working_set);
    double missing = miss_ratio(host, core, start - simtime_from_seconds(uncached));

    simtime_t own = simtime_from_seconds(cached + missing * (uncached - cached));
    simtime_t time = pass(host, core, &host->caches[core->cache], in_cache, start, own);
    if (missing > 0)
        time = pass(host, core, &host->domains[core->domain], missing * moved / host->domain_bandwidth, start, time);
    core->copies_until = start + time;
    return (host_cost_t){own, time - own};
}

simtime_t host_cross(hosts_t *hosts, int endpoint, int writer, int64_t bytes, simtime_t time, simtime_t start)
{
    host_state_t *host = host_state(hosts, endpoint);
    core_t *core = &host->cores[host->core_of[endpoint]];
    if (core->socket == host->cores[host->core_of[writer]].socket)
        return 0;
    double seconds = (double)bytes / host->hardware.value[HARDWARE_SOCKET_BANDWIDTH];
    core->copies_until = start + pass(host, core, &host->sockets[core->socket], seconds, start, time);
    return core->copies_until - start - time;
}
