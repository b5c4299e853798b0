/* The adapter: all that rmasim asks of SimGrid, which is its routes and its max-min solver. */
#ifndef RMASIM_NETWORK_SIMGRID_H
#define RMASIM_NETWORK_SIMGRID_H

#include <glib.h>

G_BEGIN_DECLS

#include "platform/platform.h"

typedef struct simgrid_host simgrid_host_t;
typedef struct simgrid_link simgrid_link_t;

/* Once in a process, and before the solver is used. */
bool simgrid_load(const platform_t *platform, GError **error);

simgrid_host_t *simgrid_find_host(const char *name);
void simgrid_list_links(GPtrArray *links);
const char *simgrid_link_name(const simgrid_link_t *link);
/* Only its bandwidth, latency and is_fatpipe. */
link_facts_t simgrid_link_facts(const simgrid_link_t *link);

/* Appends the route's simgrid_link_t to `links`, and gives its whole latency in seconds. False if there is none. */
bool simgrid_route(const simgrid_host_t *source, const simgrid_host_t *destination, GPtrArray *links,
                   double *latency_p);

/* The solver shares bandwidth between flows, and knows no latency. It has links of its own, apart from the platform's,
 * and a clock of its own, which moves only when told to. */
bool simgrid_open_solver(GError **error);
simgrid_link_t *simgrid_new_link(bool is_fatpipe);
void simgrid_set_bandwidth(simgrid_link_t *link, double bytes_per_second);
void simgrid_start_flow(const GPtrArray *links, int64_t bytes, void *owner);

/* How long until a flow ends, or SIMTIME_NEVER. */
simtime_t simgrid_next_end(void);

/* Lets time pass, and appends the owners of the flows that end to `ended`. */
void simgrid_advance(simtime_t duration, GPtrArray *ended);

void simgrid_cancel_flows(void);

G_END_DECLS

#endif
