/* SimGrid's routes, for a platform that has no wiring. Links are numbered as routes come across them. */
#ifndef RMASIM_NETWORK_LOOKUP_H
#define RMASIM_NETWORK_LOOKUP_H

#include "network/routing.h"

typedef struct lookup lookup_t;

typedef struct {
    /* Its tier is its least distance from an end of the routes so far, and its owners are the hosts at those ends. */
    link_facts_t facts;
    const char *id;
    const platform_link_t *declared; /* NULL if a fat tree, a torus, a dragonfly or a peer made it */
    bool is_bus;                     /* more than two hosts begin or end at it, so none owns it */
} found_link_t;

lookup_t *lookup_new(const platform_t *platform, GError **error);
void lookup_free(lookup_t *lookup);

bool lookup_route(lookup_t *lookup, int source, int destination, route_t *route_p, GError **error);

/* Numbers the links that no route has passed, and returns how many there are in all. */
uint32_t lookup_count_links(lookup_t *lookup);

const found_link_t *lookup_link(const lookup_t *lookup, uint32_t number);

#endif
