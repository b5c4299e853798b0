#include "engine/host_costs.h"

simtime_t actor_line_latency(const actor_t *actor, const actor_t *other)
{
    return actor_shares_memory(actor)
               ? host_line_latency(actor->job->setup.hosts, actor_endpoint(actor), actor_endpoint(other))
               : 0;
}

simtime_t actor_stream_time(const actor_t *actor, const actor_t *other, int64_t bytes)
{
    simtime_t latency = bytes > HOST_LINE_BYTES ? actor_line_latency(actor, other) : 0;
    return latency ? host_stream_time(actor->job->setup.hosts, actor_endpoint(actor), latency, bytes) : 0;
}

simtime_t actor_stall(actor_t *actor, simtime_t time, wait_t cause)
{
    record_t *record = &actor->record;
    simtime_t software = record->software, end = actor_charge(actor, time), counted = record->software - software;
    actor->stalled = (actor->stalled_at == actor_now(actor) ? actor->stalled : 0) + time;
    actor->stalled_at = actor_now(actor);
    actor->stalls_at_lock = cause == WAIT_LOCK;
    record->software = software;
    record->waits[cause] += counted;
    record->waited += counted;
    /* The step must not take that time for idle, and blame it again. */
    actor->step_software -= counted;
    return end;
}

static void charge(actor_t *actor, host_cost_t cost)
{
    if (cost.waiting)
        actor_stall(actor, cost.waiting, WAIT_MEMORY);
    actor_charge(actor, cost.own);
}

simtime_t actor_charge_line(actor_t *actor, line_name_t name, bool writes)
{
    if (!actor_shares_memory(actor))
        return 0;
    cache_line_t *line = host_line(actor->job->setup.hosts, name);
    host_cost_t cost = line_access(line, actor_endpoint(actor), writes, actor_ready(actor));
    charge(actor, cost);
    return cost.own;
}

static simtime_t access_line(const actor_t *actor, line_name_t name, bool writes, simtime_t start)
{
    if (!actor_shares_memory(actor))
        return start;
    host_cost_t cost = line_access(host_line(actor->job->setup.hosts, name), actor_endpoint(actor), writes, start);
    return MIN(start + cost.waiting + cost.own, 2 * SIMTIME_LIMIT);
}

simtime_t actor_poll_line(const actor_t *actor, line_name_t name, simtime_t start)
{
    return access_line(actor, name, false, start);
}

simtime_t actor_store_line(const actor_t *actor, line_name_t name, simtime_t start)
{
    return access_line(actor, name, true, start);
}

void actor_charge_memory(actor_t *actor, int64_t bytes, host_traffic_t traffic, simtime_t cached_time)
{
    /* A single line is a matter of latency. */
    if (bytes <= HOST_LINE_BYTES || !actor_shares_memory(actor))
        actor_charge(actor, cached_time);
    else
        charge(actor, host_copy(actor->job->setup.hosts, actor_endpoint(actor), bytes, actor->working_set, traffic,
                                cached_time, actor_ready(actor)));
}

void actor_charge_fetch(actor_t *actor, const actor_t *writer, int64_t bytes, host_traffic_t traffic,
                        simtime_t cached_time)
{
    hosts_t *hosts = actor->job->setup.hosts;
    simtime_t latency = actor_line_latency(actor, writer);
    if (latency)
        actor_charge(actor, latency);
    if (!latency || bytes <= HOST_LINE_BYTES) {
        actor_charge_memory(actor, bytes, traffic, cached_time);
        return;
    }
    int endpoint = actor_endpoint(actor);
    simtime_t start = actor_ready(actor), streaming = host_stream_time(hosts, endpoint, latency, bytes);
    host_cost_t cost =
        host_copy(hosts, endpoint, bytes, actor->working_set, traffic, MAX(cached_time, streaming), start);
    cost.waiting += host_cross(hosts, endpoint, actor_endpoint(writer), bytes, cost.own + cost.waiting, start);
    charge(actor, cost);
}
