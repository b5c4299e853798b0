/* The adapter: all that rmasim asks of SimGrid, which is its routes and its max-min solver. */
#ifndef RMASIM_NETWORK_SIMGRID_H
#define RMASIM_NETWORK_SIMGRID_H

#include <glib.h>

G_BEGIN_DECLS

#include "platform/platform.h"

typedef struct simgrid_host simgrid_host_t;
typedef struct simgrid_link simgrid_link_t;

typedef struct {
    const char *name;
    double bandwidth, latency; /* bytes a second, and seconds */
    bool is_fatpipe;
} link_facts_t;

/* Once in a process. */
bool simgrid_load(const platform_t *platform, GError **error);

simgrid_host_t *simgrid_find_host(const char *name);
link_facts_t simgrid_link_facts(const simgrid_link_t *link);

/* Appends the route's simgrid_link_t to `links`, and gives its whole latency in seconds. False if there is none.
 * `last_words` is NULL if the look-up is known to be safe; else it is printed, and the process ends with
 * STATUS_REFUSED, should SimGrid crash. */
bool simgrid_route(const simgrid_host_t *source, const simgrid_host_t *destination, const char *last_words,
                   GPtrArray *links, double *latency_p);

/* The solver shares bandwidth between flows, and knows no latency. It has a clock of its own, which moves only when
 * told to. Every link of a flow's route must first be given its bandwidth. */
void simgrid_set_bandwidth(simgrid_link_t *link, double bytes_per_second);
void simgrid_start_flow(simgrid_host_t *source, simgrid_host_t *destination, int64_t bytes, void *owner);

/* How long until a flow ends, or SIMTIME_NEVER. */
simtime_t simgrid_next_end(void);

/* Lets time pass, and appends the owners of the flows that end to `ended`. */
void simgrid_advance(simtime_t duration, GPtrArray *ended);

void simgrid_cancel_flows(void);

G_END_DECLS

#endif
