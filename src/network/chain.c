#include "network/chain.h"

/* The background job's history is no part of this job's critical path, so a wait for it is only a backlog. */
static chain_t take_turn(const network_t *network, chain_t *last_user, bool follows_it, label_t label, simtime_t start,
                         simtime_t end)
{
    events_t *events = network->events;
    chain_t chain = events->chain;
    if (start > events->now)
        chain = events_extend(events, follows_it && *last_user != EMPTY_CHAIN ? *last_user : chain, start, label);
    *last_user =
        network_is_background(network, label.endpoint) ? EMPTY_CHAIN : events_extend(events, chain, end, label);
    return chain;
}

chain_t chain_cross(const network_t *network, const crossing_t *crossing)
{
    bool has_waited = crossing->start > network->events->now;
    label_t label = {crossing->source, crossing->link->number,
                     .activity = has_waited ? ACTIVITY_LINK_BACKLOG : ACTIVITY_SENDING};
    return take_turn(network, &crossing->link->last_user, crossing->start == crossing->was_free_at, label,
                     crossing->start, crossing->end);
}

chain_t chain_send(const network_t *network, chain_t chain, simtime_t end, int source, link_t *const *links, int hops)
{
    const link_t *narrowest = links[0];
    for (int hop = 1; hop < hops; hop++)
        if (links[hop]->byte_time > narrowest->byte_time)
            narrowest = links[hop];
    return chain_on_link(network, chain, end, source, narrowest, ACTIVITY_SENDING);
}

chain_t chain_book_nic(const network_t *network, int source, simtime_t start)
{
    nics_t *nics = &network->nics[network->host_of[source]];
    if (nics->next_message == start)
        return network->events->chain;
    return take_turn(network, &nics->last_user, true, (label_t){source, .activity = ACTIVITY_NIC_BACKLOG}, start,
                     nics->next_message);
}

chain_t network_chain_atomics(network_t *network, int endpoint, int64_t count)
{
    int unit = network->unit_of[endpoint];
    simtime_t end = network->atomics_free_at[unit];
    simtime_t start = end - time_of((double)count * (double)network->config.atomic_gap);
    label_t label = {endpoint, .activity = start > network->events->now ? ACTIVITY_NIC_BACKLOG : ACTIVITY_PASSING};
    take_turn(network, &network->atomics_users[unit], true, label, start, end);
    return network->atomics_users[unit];
}

/* Nobody will wait for a user that is done. */
static void visit_user(chains_t *chains, chain_t *user, simtime_t now)
{
    if (chains->nodes[*user].end < now)
        *user = EMPTY_CHAIN;
    chains_visit(chains, user);
}

static void visit_users(chains_t *chains, void *context)
{
    network_t *network = context;
    simtime_t now = network->events->now;
    for (guint number = 0; number < network->links->len; number++)
        if (network->links->pdata[number])
            visit_user(chains, &((link_t *)network->links->pdata[number])->last_user, now);
    int hosts;
    topology_hosts(network->topology, &hosts);
    for (nics_t *nics = network->nics; nics < network->nics + hosts; nics++) {
        visit_user(chains, &nics->last_user, now);
        for (int unit = 0; unit < nics->count; unit++)
            visit_user(chains, &network->atomics_users[nics->first_unit + unit], now);
    }
}

void network_hold_chains(network_t *network)
{
    chains_add_holder(network->events->chains, visit_users, network);
}
