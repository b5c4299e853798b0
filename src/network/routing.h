/* What the network asks of a topology: links and routes. */
#ifndef RMASIM_NETWORK_ROUTING_H
#define RMASIM_NETWORK_ROUTING_H

#include "network/simgrid.h"
#include "network/topology.h"

/* Links are numbered from 0 as routes come across them. */
typedef struct {
    link_facts_t facts;
    simgrid_link_t *handle;
    const platform_link_t *declared; /* NULL if a cluster made it */
} topology_link_t;

/* Its links are the `own` ones and then the `rest`. */
typedef struct {
    const uint32_t *own, *rest;
    int own_count, rest_count;
    simtime_t distance; /* latency that belongs to no link */
} route_t;

const platform_t *topology_platform(const topology_t *topology);
simgrid_host_t *topology_host_handle(topology_t *topology, int host);

/* Both results last until the next topology_route. A host has a route to itself only if the platform says so. */
const topology_link_t *topology_link(const topology_t *topology, uint32_t number);
bool topology_route(topology_t *topology, int source, int destination, route_t *route_p, GError **error);

static inline uint32_t route_link(const route_t *route, int hop)
{
    return hop < route->own_count ? route->own[hop] : route->rest[hop - route->own_count];
}

#endif
