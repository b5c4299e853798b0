/* A platform's hosts, links and routes. A process loads at most one, because SimGrid's engine is a singleton. */
#ifndef RMASIM_NETWORK_TOPOLOGY_H
#define RMASIM_NETWORK_TOPOLOGY_H

#include "base/simtime.h"
#include "platform/placement.h"

typedef struct topology topology_t;

topology_t *topology_load(const char *path, GError **error);

/* The built-in cluster, with that many one-core hosts on one switch. */
topology_t *topology_default(int hosts, GError **error);

void topology_free(topology_t *topology);

/* In natural order: node-2 comes before node-10. */
const host_t *topology_hosts(const topology_t *topology, int *count_p);

/* When computation that begins at `start`, and takes `duration` at the host's nominal speed, ends. That is their sum
 * unless the host's speed varies over time. */
simtime_t topology_work_end(const topology_t *topology, int host, simtime_t start, simtime_t duration);

#endif
