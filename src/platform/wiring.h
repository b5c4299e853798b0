/* A network as a graph, with its routes: by arithmetic in a star, a fat tree, a torus or a dragonfly, and from tables
 * in a subnet (subnet.h).
 *
 * Nodes are the hosts, in the order of their declaration, and then the switches. A cable joins two nodes, and has two
 * ways: 2 * cable leads from ends[0] to ends[1], and the next number back. Links are what traffic queues for: first
 * the ways, of which a SHARED cable uses only the even one, then a limiter for each node, then the backbone.
 *
 * Routes lead from terminal to terminal, which is a port of a host. A host's first terminal has the host's number. Only
 * in a subnet can it have further ones, which are numbered after all hosts.
 *
 * SimGrid could give the routes, but neither the switches, nor the other paths that adaptive routing needs. */
#ifndef RMASIM_PLATFORM_WIRING_H
#define RMASIM_PLATFORM_WIRING_H

#include "platform/series.h"

enum { WIRING_MAX_LEVELS = 16 }; /* of a fat tree, and dimensions of a torus */

typedef struct {
    double bandwidth, latency; /* bytes a second, and seconds */
    /* NULL if constant; else the values above hold until a series begins. */
    const series_t *bandwidth_series, *latency_series;
    const char *owners[2]; /* the hosts that it is attached to, up to a NULL */
    int tier;              /* 1 for the hosts' own links; 0 for none */
    bool is_fatpipe, is_limiter, is_loopback;
    bool is_way_back; /* the second of the two links of a cable */
} link_facts_t;

typedef struct {
    int32_t ends[2];
    int32_t tier;
    int32_t width; /* parallel cables that act as one */
} cable_t;

/* A cable that the file declares as a <link>. */
typedef struct {
    const char *id;
    link_facts_t ways[2];
    int parallel_index; /* among the cables between its two ends */
} declared_cable_t;

/* What adaptive routing knows of the network as one packet sets out. Times are in picoseconds. */
typedef struct traffic traffic_t;
struct traffic {
    /* Queueing, sending and latency, if the packet gets to that way after `lead`. */
    double (*delay)(const traffic_t *traffic, uint32_t way, double lead);
    uint64_t random;
};

typedef enum { WIRING_STAR, WIRING_FAT_TREE, WIRING_TORUS, WIRING_DRAGONFLY, WIRING_SUBNET } wiring_kind_t;
typedef struct wiring wiring_t;

/* The two functions fill in the ways between the terminals of two hosts, and return their number. `adapt` is given the
 * static route in `ways`, and keeps its first way; it is NULL if the shape has no adaptive routing. */
struct wiring {
    int (*route)(const wiring_t *wiring, int source, int destination, uint32_t *ways);
    int (*adapt)(const wiring_t *wiring, const traffic_t *traffic, int source, int destination, uint32_t *ways,
                 int count);
    void *shape; /* what they go by */
    GDestroyNotify free_shape;
    int longest; /* ways in a route */
    wiring_kind_t kind;
    int hosts;
    int *further_terminals; /* NULL, or by host and one more: the number of its second terminal */
    GPtrArray *names;       /* of the nodes */
    GArray *cables;
    char *description;
    const char *tier_names[WIRING_MAX_LEVELS + 1];
    /* The bisection runs across the coordinate (host / cut_stride) % cut_size. */
    int cut_stride, cut_size;

    /* The links are all alike, unless `declared` has a declared_cable_t for each cable. */
    GArray *declared;
    double bandwidth, latency;
    bool is_shared;
    double limiter_bandwidth;
    int limited_nodes;
    link_facts_t backbone; /* its bandwidth is 0 if there is none */
    /* In a flat cluster, SimGrid calls a host's cable "CLUSTER_link_NUMBER". */
    const char *cluster;
    GArray *numbers;
    GStringChunk *strings;
};

/* The caller adds the hosts' names, then has one of the functions below give it a shape. */
wiring_t *wiring_new(int hosts);
void wiring_free(wiring_t *wiring);

void wiring_make_star(wiring_t *wiring);
void wiring_make_fat_tree(wiring_t *wiring, int levels, const int *children, const int *parents, const int *cables);
void wiring_make_torus(wiring_t *wiring, int dimensions, const int *sizes);

/* A group is a grid of routers, in which each has a cable to every other of its chassis and of its column. The routers
 * and all cables must be there: one for each host, and one for each pair of groups. */
void wiring_make_dragonfly(wiring_t *wiring, int groups, int chassis, int columns);
/* Adds them as SimGrid's <cluster> has them, and makes the dragonfly. The arrays are for groups, chassis and columns.
 */
void wiring_make_cluster_dragonfly(wiring_t *wiring, const int counts[3], const int widths[3]);

void wiring_add_switch(wiring_t *wiring, const char *format, ...) G_GNUC_PRINTF(2, 3);
void wiring_add_cable(wiring_t *wiring, int first, int second, int tier, int width);

static inline int wiring_ports(const wiring_t *wiring, int host)
{
    return wiring->further_terminals ? 1 + wiring->further_terminals[host + 1] - wiring->further_terminals[host] : 1;
}

static inline int wiring_terminal(const wiring_t *wiring, int host, int port)
{
    return port ? wiring->further_terminals[host] + port - 1 : host;
}

static inline int wiring_terminal_count(const wiring_t *wiring)
{
    return wiring->further_terminals ? wiring->further_terminals[wiring->hosts] : wiring->hosts;
}

static inline const cable_t *wiring_cable(const wiring_t *wiring, uint32_t way)
{
    return &g_array_index(wiring->cables, cable_t, way / 2);
}

static inline int wiring_origin(const wiring_t *wiring, uint32_t way)
{
    return wiring_cable(wiring, way)->ends[way % 2];
}

static inline uint32_t wiring_way_link(const wiring_t *wiring, uint32_t way)
{
    return way & ~(uint32_t)wiring->is_shared;
}

static inline uint32_t wiring_limiter_link(const wiring_t *wiring, int node)
{
    return 2 * wiring->cables->len + node;
}

static inline uint32_t wiring_backbone_link(const wiring_t *wiring)
{
    return wiring_limiter_link(wiring, wiring->limited_nodes);
}

/* The most links that a route has. */
static inline int wiring_longest_links(const wiring_t *wiring)
{
    return wiring->longest + (wiring->limited_nodes ? wiring->longest + 1 : 0) + (wiring->backbone.bandwidth > 0);
}

/* Fills in the links that a route of those ways passes, and returns their number. */
int wiring_links_of(const wiring_t *wiring, const uint32_t *ways, int count, uint32_t *links);

/* Links are numbered below this. One that does not exist has a bandwidth of 0. */
uint32_t wiring_link_count(const wiring_t *wiring);
link_facts_t wiring_link(const wiring_t *wiring, uint32_t link);

#define WIRING_PARALLEL_MARK ", cable "

/* For g_free: "leaf 3 to spine 7", with ", cable 2" for a parallel one that the file declares, and what the file or
 * SimGrid calls the link, which may be NULL. */
char *wiring_link_name(const wiring_t *wiring, uint32_t link);
char *wiring_link_id(const wiring_t *wiring, uint32_t link);

/* Which side of the bisection a host is on. */
bool wiring_in_first_half(const wiring_t *wiring, int host);

#endif
