/* The bandwidth between two halves of a platform's hosts. */
#ifndef RMASIM_NETWORK_BISECTION_H
#define RMASIM_NETWORK_BISECTION_H

#include "network/changes.h"

/* The most bytes a second that the first half can send to the second, over all paths: the narrowest cut between them.
 * The halves follow the hosts' order, or a torus's longest dimension. INFINITY if nothing bounds it. */
double bisection_bandwidth(topology_t *topology, const changes_t *changes);

#endif
