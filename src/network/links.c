/* The state of a link, which is made when a route first leads over it. */
#include "network/fabric.h"

link_t *link_new(network_t *network, uint32_t number)
{
    changed_link_t changed = changes_link(network->changes, number);
    const link_facts_t *facts = &changed.facts;
    double highest = facts->bandwidth_series ? facts->bandwidth_series->highest * changed.bandwidth_scale : 0;
    link_t *link = pool_take(&network->link_pool);
    *link = (link_t){
        .byte_time = (double)SIMTIME_SECOND / MAX(facts->bandwidth, highest),
        .latency = simtime_from_seconds(facts->latency),
        .number = number,
    };
    if (facts->bandwidth_series || facts->latency_series) {
        link->varying = g_memdup2(&changed, sizeof changed);
        g_ptr_array_add(network->owned, link->varying);
    }
    network->model.init_link(network, link, facts);
    if (number >= network->links->len)
        g_ptr_array_set_size(network->links, (int)number + 1);
    return network->links->pdata[number] = link;
}

simtime_t link_latency_at(const link_t *link, simtime_t time)
{
    const series_t *series = link->varying ? link->varying->facts.latency_series : NULL;
    if (!series)
        return link->latency;
    double seconds = series_value(series, -1, time, &(simtime_t){0});
    return seconds < 0 ? link->latency : simtime_from_seconds(seconds * link->varying->latency_scale);
}

double link_bandwidth_at(const link_t *link, simtime_t time, simtime_t *until_p)
{
    const link_facts_t *facts = &link->varying->facts;
    double scale = link->varying->bandwidth_scale;
    *until_p = SIMTIME_NEVER;
    if (!facts->bandwidth_series)
        return facts->bandwidth;
    return scale * series_value(facts->bandwidth_series, facts->bandwidth / scale, time, until_p);
}

simtime_t link_sent_at(const link_t *link, simtime_t start, int64_t bytes)
{
    const link_facts_t *facts = &link->varying->facts;
    double scale = link->varying->bandwidth_scale;
    if (!facts->bandwidth_series)
        return time_after(start, time_of((double)bytes * link->byte_time));
    return series_work_end(facts->bandwidth_series, facts->bandwidth / scale, start,
                           (double)bytes * (double)SIMTIME_SECOND / scale);
}

/* Bytes may count once they are queued at the link, but a background job is cut off with some still in the queue. */
static int64_t background_bytes_sent(const network_t *network, const link_t *link)
{
    double queued = network->model.queued_bytes ? network->model.queued_bytes(link, network->events->now) : 0;
    return link->bytes[1] - (int64_t)MIN(queued, (double)link->bytes[1]);
}

link_facts_t network_link_facts(const network_t *network, uint32_t number)
{
    return changes_link(network->changes, number).facts;
}

bool network_has_odd_links(const network_t *network)
{
    g_autoptr(GHashTable) first_of_tier = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (uint32_t number = network->is_uneven ? topology_count_links(network->topology) : 0; number-- > 0;) {
        link_facts_t facts = network_link_facts(network, number);
        if (facts.bandwidth == 0 || facts.is_loopback || facts.is_limiter)
            continue;
        const link_facts_t *first = g_hash_table_lookup(first_of_tier, GINT_TO_POINTER(facts.tier));
        if (!first)
            g_hash_table_insert(first_of_tier, GINT_TO_POINTER(facts.tier), g_memdup2(&facts, sizeof facts));
        else if (first->bandwidth != facts.bandwidth || first->latency != facts.latency)
            return true;
    }
    return false;
}

link_usage_t *network_link_usage(network_t *network, int *count_p)
{
    if (network->model.update_counts)
        network->model.update_counts(network);
    link_usage_t *usage = g_new(link_usage_t, network->links->len);
    int count = 0;
    for (guint number = 0; number < network->links->len; number++) {
        const link_t *link = network->links->pdata[number];
        if (!link || link->bytes[0] + link->bytes[1] == 0)
            continue;
        link_facts_t facts = network_link_facts(network, number);
        g_autofree char *name = topology_link_name(network->topology, number);
        double byte_time = (double)SIMTIME_SECOND / facts.bandwidth;
        int64_t background_bytes = background_bytes_sent(network, link);
        usage[count++] = (link_usage_t){
            .name = g_string_chunk_insert_const(network->names, name),
            .number = (int)number,
            .tier = facts.tier,
            .bandwidth = facts.bandwidth,
            .latency = facts.latency,
            .bytes = link->bytes[0],
            .background_bytes = background_bytes,
            .busy = time_of((double)link->bytes[0] * byte_time),
            .background_busy = time_of((double)background_bytes * byte_time),
        };
    }
    *count_p = count;
    return usage;
}
