/* A network of any shape, which is routed as an InfiniBand subnet manager would route it.
 *
 * A terminal is one port of a host, and a trunk is a cable between two switches, as one of them sees it. A leaf is a
 * switch with terminals. Leaves are of level 1, and any other switch is one level above its lowest neighbour. Each
 * switch has a table that gives one trunk for each terminal, so all traffic for a terminal leaves it the same way.
 * Every route is a shortest one, and hosts pass nothing on.
 *
 * subnet.c has the tables of OpenSM's minhop engine, and subnet_ftree.c those of its ftree engine. */
#ifndef RMASIM_PLATFORM_SUBNET_H
#define RMASIM_PLATFORM_SUBNET_H

#include "platform/wiring.h"

enum {
    SUBNET_MAX_SWITCHES = 8192,
    SUBNET_MAX_TERMINALS = 65536,
    SUBNET_MAX_TRUNKS = 65535, /* of one switch */
    SUBNET_MAX_REACH = 63,     /* trunks from the first leaf to any switch */
};

/* The properties that make a zone a subnet, and describe its links. */
#define SUBNET_ROUTING "rmasim.routing"
#define SUBNET_PORTS "rmasim.ports"
#define SUBNET_BESIDE "rmasim.beside"

typedef enum { SUBNET_FTREE, SUBNET_MINHOP, SUBNET_ROUTINGS } subnet_routing_t;
extern const char *const subnet_routing_names[SUBNET_ROUTINGS];

/* Of a name in any letter case. The error leaves the place to the caller. */
bool subnet_parse_routing(const char *name, subnet_routing_t *routing_p, GError **error);

/* All switches and cables must be there, and get their tiers. `ports` has the number of the port by which each way
 * leaves its node; equal numbers count in the order of the cables. After a failure it may be called again. */
bool wiring_make_subnet(wiring_t *wiring, subnet_routing_t routing, const int *ports, GError **error);

/* 0 for a host. */
int subnet_level(const wiring_t *wiring, int node);

/* The rest is for subnet.c and subnet_ftree.c, which number switches from 0. */

typedef struct {
    uint32_t way;
    int peer;
} trunk_t;

typedef struct {
    GArray *trunks, *terminals; /* trunk_t and int, in the order of their ports */
    int level;
    /* These two are NULL until they are needed. */
    uint8_t *distances; /* to each switch */
    uint16_t *table;    /* by terminal: 1 + the index of a trunk, or 0 if none is chosen yet */
} switch_t;

/* The trunks from a leaf to a terminal. In a large subnet, each table on a route costs a miss of the processor's cache,
 * and this costs one for all. */
enum { SUBNET_KEPT_TRUNKS = 7 };
typedef struct {
    uint32_t leaf : 13, terminal : 16, count : 3; /* a count of 0 marks an empty place */
    uint32_t ways[SUBNET_KEPT_TRUNKS];
} kept_route_t;
_Static_assert(SUBNET_MAX_SWITCHES <= 1 << 13 && SUBNET_MAX_TERMINALS <= 1 << 16, "a kept route names any of them");

typedef struct {
    int switch_count, terminal_count;
    switch_t *switches;
    GArray *leaves;     /* int: those with most terminals first */
    uint32_t *ways_in;  /* by terminal: the way from its host */
    int *leaf_of;       /* by terminal */
    int first_leaf;     /* in the order of the file */
    bool awaits_ftree;  /* until the first route between two leaves */
    GArray *choices[2]; /* scratch for adaptive routing */
    kept_route_t *kept; /* a direct-mapped cache */
    uint32_t kept_mask;
} subnet_t;

/* A search in breadth through the trunks in order, from the `count` switches that `queue` begins with. It leaves all
 * that it reaches in the queue, and returns their number. Others, and those too far, have a distance of UINT8_MAX. */
int subnet_search(const subnet_t *subnet, int *queue, int count, uint8_t *distances);

const uint8_t *subnet_distances(subnet_t *subnet, int from);
uint16_t *subnet_table(subnet_t *subnet, int at);

/* Fills in the entries that routes between leaves use, as far as the tree is whole. */
void subnet_route_ftree(subnet_t *subnet, const wiring_t *wiring);

#endif
