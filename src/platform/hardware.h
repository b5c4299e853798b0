/* What is inside a host: how its cores are grouped, how long a cache line takes between them, and what its caches and
 * memory carry. A platform gives these as <prop id="rmasim.NAME" value="..."/>, and a change as host.HOST.NAME.
 *
 *   host --< socket --< NUMA domain --< last-level cache --< core */
#ifndef RMASIM_PLATFORM_HARDWARE_H
#define RMASIM_PLATFORM_HARDWARE_H

#include "base/units.h"

#define HARDWARE_PREFIX "rmasim."

typedef enum {
    HARDWARE_SOCKETS,
    HARDWARE_NUMA_DOMAINS,
    HARDWARE_CACHES,
    /* By rising distance. */
    HARDWARE_CACHE_LATENCY,
    HARDWARE_NUMA_LATENCY,
    HARDWARE_SOCKET_LATENCY,
    HARDWARE_CROSS_SOCKET_LATENCY,
    HARDWARE_LINES_IN_FLIGHT,
    HARDWARE_CACHE_SIZE,
    HARDWARE_CACHE_BANDWIDTH,
    HARDWARE_CORE_BANDWIDTH,
    HARDWARE_MEMORY_BANDWIDTH,
    HARDWARE_SOCKET_BANDWIDTH,
    HARDWARE_COUNT
} hardware_property_t;

typedef struct {
    const char *name, *placeholder, *help;
    unit_kind_t unit; /* UNIT_NONE for a whole number */
    double least, most, fallback;
} hardware_row_t;

extern const hardware_row_t hardware_rows[HARDWARE_COUNT];

/* In seconds, bytes and bytes a second. It gives nothing when zeroed. */
typedef struct {
    double value[HARDWARE_COUNT];
    bool is_given[HARDWARE_COUNT];
} hardware_t;

/* HARDWARE_COUNT if there is none of that name. */
hardware_property_t hardware_find(const char *name);

/* All the names, with commas between them, for g_free. */
char *hardware_list_names(void);

/* The error leaves the property's name and the place to the caller. */
bool hardware_set(hardware_t *hardware, hardware_property_t property, const char *text, GError **error);

/* Takes from `other` what it does not give itself. */
void hardware_inherit(hardware_t *hardware, const hardware_t *other);

/* Gives the rest the values that are usual for a host with so many cores. */
void hardware_complete(hardware_t *hardware, int cores);

#endif
