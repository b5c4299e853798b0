/* Writes platform files, which SimGrid loads too, from a few numbers. */
#ifndef RMASIM_PLATFORM_GENERATE_H
#define RMASIM_PLATFORM_GENERATE_H

#include "platform/hardware.h"
#include "platform/wiring.h"

/* A count of 0 is chosen to suit the others. */
typedef struct {
    wiring_kind_t kind;
    int hosts, cores;
    double speed, bandwidth, latency; /* of a core, and of each cable */
    int radix;                        /* ports of a switch */
    int levels;                       /* of a fat tree */
    double taper;                     /* a leaf's ports to hosts for each port up; 0 for 1 */
    int dimensions;                   /* of a torus */
    int sizes[WIRING_MAX_LEVELS];
    int groups, routers; /* of a dragonfly, and of each of its groups */
    hardware_t hardware; /* of each host */
} blueprint_t;

/* Returns the XML, or NULL. The number of hosts is rounded up so that the shape is full, and given in *hosts_p. */
GString *generate_platform(const blueprint_t *blueprint, int *hosts_p, GError **error);

/* A line with a <prop> for each property that is given. */
void generate_properties(GString *xml, const hardware_t *hardware);

#endif
