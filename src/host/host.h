/* The inside of hosts: cores, cache lines and memory. platform/hardware.h has what describes them.
 *
 * An endpoint is a rank, as in the network. The endpoints of a host are pinned to its cores, and a host with
 * more of them than cores counts as having a core for each.
 *
 * Nothing here has events. An access books what it needs, after all that was booked before, and learns its cost at
 * once. A host has no state until it is first asked about. */
#ifndef RMASIM_HOST_HOST_H
#define RMASIM_HOST_HOST_H

#include "base/simtime.h"
#include "platform/hardware.h"
#include "platform/placement.h"

enum { HOST_LINE_BYTES = 64 };

typedef struct hosts hosts_t;

typedef struct {
    const host_t *hosts;
    int host_count;
    const int *host_of; /* by endpoint */
    int endpoints;
    /* What is given of that host's hardware. */
    hardware_t (*hardware_of)(const void *context, int host);
    const void *context;
    bool deals_to_sockets; /* in turn; else a host's endpoints take its cores in order */
} hosts_config_t;

/* What the config points to must outlast the result. */
hosts_t *hosts_new(const hosts_config_t *config);
void hosts_free(hosts_t *hosts);

typedef struct {
    simtime_t own;     /* what it would take if the other cores were idle */
    simtime_t waiting; /* what they add */
} host_cost_t;

/* The time in which a cache line moves between two endpoints of one host; 0 if they are the same. */
simtime_t host_line_latency(hosts_t *hosts, int endpoint, int other);

/* How long after its first line the rest of `bytes` has come, if each line takes `latency`. */
simtime_t host_stream_time(hosts_t *hosts, int endpoint, simtime_t latency, int64_t bytes);

/* lines.c */

typedef struct cache_line cache_line_t;

typedef struct {
    int32_t home;  /* the endpoint that has the line until another takes it */
    int32_t space; /* these two are the caller's to choose */
    int64_t index;
} line_name_t;

/* The result lasts until the next call. */
cache_line_t *host_line(hosts_t *hosts, line_name_t name);

/* A word that the caller may keep with the line. It is 0 at first. */
uint64_t *line_mark(cache_line_t *line);

/* Its home has it alone again, at no cost. */
void line_return_home(cache_line_t *line);

/* A load, or else a store or an atomic, by an endpoint of the line's host. */
host_cost_t line_access(cache_line_t *line, int endpoint, bool writes, simtime_t start);

/* bandwidth.c */

/* The bytes that are read and written for each byte of the operand. */
typedef enum { TRAFFIC_COPY = 2, TRAFFIC_REDUCTION = 3 } host_traffic_t;

/* A copy or a reduction from one buffer of `bytes` into another, which takes `cached_time` if both are in the cache.
 * It may be one of a series that goes through `working_set` bytes. */
host_cost_t host_copy(hosts_t *hosts, int endpoint, int64_t bytes, int64_t working_set, host_traffic_t traffic,
                      simtime_t cached_time, simtime_t start);

/* What the link between two sockets adds to a copy that takes `time`, if the bytes come from `writer`. It follows that
 * copy's host_copy. */
simtime_t host_cross(hosts_t *hosts, int endpoint, int writer, int64_t bytes, simtime_t time, simtime_t start);

#endif
