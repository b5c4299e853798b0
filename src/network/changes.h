/* Changes to a platform that need no editing of its file: settings for all links, and KEY=VALUE for parts of it.
 *
 *     host.NAME.    link.NAME.    tier.N.        bandwidth, bandwidth-scale, latency, latency-scale
 *     host.NAME.                                 speed, speed-scale, nics, and those of platform/hardware.h
 *
 * A NAME may be a shell pattern. Of the values that apply to one thing the last counts, and all scales multiply it. */
#ifndef RMASIM_NETWORK_CHANGES_H
#define RMASIM_NETWORK_CHANGES_H

#include "network/routing.h"

enum { CHANGES_MAX_NICS = 64 };

typedef struct {
    double latency_scale, bandwidth_scale; /* of every link between hosts */
    int64_t nics;                          /* of each host, on each rail */
    int64_t rails;                         /* copies of the whole network, which act as one */
    char **overrides;                      /* NULL, or "KEY=VALUE" strings up to a NULL */
} changes_request_t;

typedef struct changes changes_t;

/* Refuses a key that would change nothing, as no host, link or tier has that name. */
changes_t *changes_new(topology_t *topology, const changes_request_t *request, GError **error);
void changes_free(changes_t *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(changes_t, changes_free)

typedef struct {
    link_facts_t facts;                    /* with the changes */
    double bandwidth_scale, latency_scale; /* for the values of its series */
} changed_link_t;

changed_link_t changes_link(const changes_t *changes, uint32_t number);
/* In seconds. */
double changes_distance(const changes_t *changes, const route_t *route);
double changes_speed(const changes_t *changes, const host_t *host);
/* What the platform and the changes give of the inside of a host, by its index. */
hardware_t changes_hardware(const changes_t *changes, int host);
/* On all rails together. */
int changes_nics(const changes_t *changes, const char *host);

#endif
