/* What the network asks of a topology: links and routes. */
#ifndef RMASIM_NETWORK_ROUTING_H
#define RMASIM_NETWORK_ROUTING_H

#include "network/topology.h"
#include "platform/platform.h"

typedef struct {
    const uint32_t *links;
    int count;
    simtime_t distance; /* latency that belongs to no link */
} route_t;

const platform_t *topology_platform(const topology_t *topology);

/* A route leads between two terminals, which are ports of hosts. That of a host's port 0 has the host's own index. */
int topology_ports(const topology_t *topology, int host);
int topology_terminal(const topology_t *topology, int host, int port);

/* A route lasts until the next one is asked for. A host has a route to itself only if the platform says so. */
bool topology_route(topology_t *topology, int source, int destination, route_t *route_p, GError **error);

/* The quickest route as the traffic stands. The platform's wiring must be able to adapt. */
route_t topology_adaptive_route(topology_t *topology, int source, int destination, const traffic_t *traffic);

/* Visits the routes between all pairs of different hosts, or those of a sample if there are too many; then it is
 * false. `visit` may be NULL, and its `route` is NULL where there is none. */
typedef void (*route_visitor_t)(void *context, int source, int destination, const route_t *route);
bool topology_visit_routes(topology_t *topology, route_visitor_t visit, void *context);

/* Links are numbered below this, and one that does not exist has a bandwidth of 0. Without a wiring, only routes show
 * tiers and owners, so the first call visits them. */
uint32_t topology_count_links(topology_t *topology);

link_facts_t topology_link(const topology_t *topology, uint32_t number);

/* For g_free: a link's name for people, and the one that it has in the file, which may be NULL. */
char *topology_link_name(const topology_t *topology, uint32_t number);
char *topology_link_id(const topology_t *topology, uint32_t number);

#endif
