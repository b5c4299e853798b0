/* Writes platform files, which SimGrid loads too, from a few numbers. */
#ifndef RMASIM_PLATFORM_GENERATE_H
#define RMASIM_PLATFORM_GENERATE_H

#include "platform/hardware.h"
#include "platform/wiring.h"

#define GENERATE_PROLOGUE "<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"

/* A count of 0 is chosen to suit the others. */
typedef struct {
    wiring_kind_t kind;
    int hosts, cores;
    double speed, bandwidth, latency; /* of a core, and of each cable */
    int radix;                        /* ports of a switch */
    int levels;                       /* of a fat tree */
    double taper;                     /* a leaf's ports to hosts for each port up; 0 for 1 */
    int uplinks;                      /* from a switch of an imported tree to each parent */
    int dimensions;                   /* of a torus */
    int sizes[WIRING_MAX_LEVELS];
    int groups, routers; /* of a dragonfly, and of each of its groups */
    hardware_t hardware; /* of each host */
} blueprint_t;

/* The cores, speed, bandwidth and latency that are taken unless the user gives others. */
extern const blueprint_t blueprint_defaults;

/* Returns the XML, or NULL. The number of hosts is rounded up so that the shape is full. Where the result is not what
 * the blueprint seems to ask for, or one of its values does nothing, a line for g_free in `notes` says so. */
GString *generate_platform(const blueprint_t *blueprint, GPtrArray *notes, GError **error);

/* Refuses a host that is divided into more parts than it has cores, and notes values that apply to none. */
bool generate_check_inside(const hardware_t *given, int cores, GPtrArray *notes, GError **error);

/* A line with a <prop> for each property that is given. */
void generate_properties(GString *xml, const hardware_t *hardware);

#endif
