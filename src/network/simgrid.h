/* The adapter: all that rmasim asks of SimGrid, which is its routes and its max-min solver. It is a module that is
 * opened on first use, because most runs need neither, and SimGrid's library takes long to link. */
#ifndef RMASIM_NETWORK_SIMGRID_H
#define RMASIM_NETWORK_SIMGRID_H

#include <glib.h>

G_BEGIN_DECLS

#include "platform/platform.h"

typedef struct simgrid_host simgrid_host_t;
typedef struct simgrid_link simgrid_link_t;

typedef struct {
    /* Once in a process, and before all the others. */
    bool (*load)(const platform_t *platform, GError **error);

    simgrid_host_t *(*find_host)(const char *name);
    void (*list_links)(GPtrArray *links);
    const char *(*link_name)(const simgrid_link_t *link);
    /* Only its bandwidth, latency and is_fatpipe. */
    link_facts_t (*link_facts)(const simgrid_link_t *link);
    /* Appends the route's simgrid_link_t to `links`, and gives its whole latency in seconds. False if there is none. */
    bool (*route)(const simgrid_host_t *source, const simgrid_host_t *destination, GPtrArray *links, double *latency_p);

    /* The solver shares bandwidth between flows, and knows no latency. It has links of its own, apart from the
     * platform's, and a clock of its own, which moves only when told to. */
    simgrid_link_t *(*new_link)(bool is_fatpipe);
    void (*set_bandwidth)(simgrid_link_t *link, double bytes_per_second);
    void (*start_flow)(const GPtrArray *links, int64_t bytes, void *owner);
    /* How long until a flow ends, or SIMTIME_NEVER. */
    simtime_t (*next_end)(void);
    /* Lets time pass, and appends the owners of the flows that end to `ended`. */
    void (*advance)(simtime_t duration, GPtrArray *ended);
    void (*visit_flows)(void (*visit)(void *owner, double bytes_left));
    void (*cancel_flows)(void);
} simgrid_t;

/* What the module exports. */
extern const simgrid_t rmasim_simgrid;

/* Opens the module and loads the platform, which can be done once. For the solver alone, `platform` is NULL. */
const simgrid_t *simgrid_open(const platform_t *platform, GError **error);

G_END_DECLS

#endif
