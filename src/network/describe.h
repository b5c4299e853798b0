/* What `rmasim platform check` shows of a platform. Each function appends to `text`. */
#ifndef RMASIM_NETWORK_DESCRIBE_H
#define RMASIM_NETWORK_DESCRIBE_H

#include "network/changes.h"

/* Fails, after the whole description, if two hosts have no route. */
bool describe_platform(topology_t *topology, const changes_t *changes, GString *text, GError **error);

bool describe_route(topology_t *topology, const changes_t *changes, int source, int destination, GString *text,
                    GError **error);

void describe_links(topology_t *topology, const changes_t *changes, GString *text);

/* In Graphviz's language. Returns the number of edges. */
int describe_graph(topology_t *topology, GString *text);

#endif
