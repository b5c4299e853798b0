/* A platform's hosts, links and routes. A regular network has its routes from its wiring, and any other from SimGrid,
 * whose engine is a singleton: a process can load only one of those, and only before it uses the flow model. */
#ifndef RMASIM_NETWORK_TOPOLOGY_H
#define RMASIM_NETWORK_TOPOLOGY_H

#include "platform/placement.h"
#include "platform/series.h"

typedef struct topology topology_t;

topology_t *topology_load(const char *path, GError **error);

/* The built-in cluster, with that many hosts on one switch. */
topology_t *topology_default(int hosts, int cores, GError **error);

void topology_free(topology_t *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topology_t, topology_free)

/* In natural order: node-2 comes before node-10. */
const host_t *topology_hosts(const topology_t *topology, int *count_p);

/* NULL, or the fraction of its speed that the host has over time. */
const series_t *topology_speed_series(const topology_t *topology, int host);

#endif
