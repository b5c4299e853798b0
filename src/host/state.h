/* What the files of this folder share. */
#ifndef RMASIM_HOST_STATE_H
#define RMASIM_HOST_STATE_H

#include "host/host.h"

/* A core that has a rank. */
typedef struct {
    int cache, domain, socket; /* each numbered through the host */
    int64_t footprint;         /* of its latest copy */
    simtime_t copies_until;
} core_t;

/* A cache, a NUMA domain's memory, or the way into a socket: a bandwidth that some neighbouring cores share. */
typedef struct {
    int first_core, core_count;
    simtime_t free_at;
} channel_t;

typedef struct {
    const int *core_of; /* by endpoint */
    hardware_t hardware;
    channel_t *caches, *domains, *sockets;
    double domain_bandwidth;
    GHashTable *recent_lines, *older_lines; /* NULL until there are any */
    int core_count;
    core_t cores[];
} host_state_t;

host_state_t *host_state(hosts_t *hosts, int endpoint);

simtime_t host_core_latency(const host_state_t *host, int core, int other);

#endif
