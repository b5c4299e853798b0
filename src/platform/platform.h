/* A platform file, read and checked. SimGrid ends the process on most faults, so it is given only `xml`: what passed
 * the checks, written out again. What it need not know, such as values that vary over time, stays here. */
#ifndef RMASIM_PLATFORM_PLATFORM_H
#define RMASIM_PLATFORM_PLATFORM_H

#include "platform/hardware.h"
#include "platform/placement.h"
#include "platform/wiring.h"

enum {
    PLATFORM_MAX_FILE_BYTES = 64 * 1024 * 1024,
    PLATFORM_MAX_TAGS = 2 * 1024 * 1024,
    PLATFORM_MAX_HOSTS = 1024 * 1024,
    PLATFORM_MAX_LINKS = 4 * 1024 * 1024,
    PLATFORM_MAX_CORES = 1024 * 1024, /* of one host */
    PLATFORM_MAX_NESTING = 32,
    PLATFORM_MAX_NAME_BYTES = 255,
    PLATFORM_MAX_VALUE_BYTES = 64 * 1024,
};

typedef enum {
    ZONE_FULL,
    ZONE_FLOYD,
    ZONE_DIJKSTRA,
    ZONE_STAR, /* routing="Cluster" */
    ZONE_VIVALDI,
    ZONE_NONE,
    ZONE_GENERATED, /* a <cluster> */
} zone_kind_t;

typedef struct zone {
    const char *name;
    int line;
    zone_kind_t kind;
    const struct zone *parent;
    int members;
    double loopback_bandwidth, loopback_latency; /* of a <cluster>; the bandwidth is 0 if it declares none */
} zone_t;

typedef struct {
    host_t host;
    const zone_t *zone;
    int line;
    int node;      /* in the wiring */
    bool has_link; /* in a ZONE_STAR */
    bool has_route_to_itself;
    const series_t *speed;      /* NULL, or fractions of host.speed */
    const hardware_t *hardware; /* NULL if the file gives none of it */
} platform_host_t;

typedef struct {
    int line;
    bool is_split;
    bool inside_host, between_hosts; /* the routes that name it */
    link_facts_t facts;              /* what a <link> says */
    const char *host, *cluster;      /* its ends, if a flat cluster or a cabinet made it; else NULL */
} platform_link_t;

typedef struct {
    char *path;
    GArray *hosts;     /* platform_host_t, in natural order */
    GHashTable *links; /* by name; those of fat trees, tori and dragonflies are not here */
    wiring_t *wiring;  /* NULL unless the whole network is regular or a subnet; then SimGrid need not load it */
    GString *xml;
    GArray *source_lines; /* int: the line of the file for each line of `xml` */
    GStringChunk *names;
    GPtrArray *owned; /* for g_free */
} platform_t;

/* What has no effect on a simulation is warned of on standard error. */
platform_t *platform_read(const char *path, GError **error);
platform_t *platform_parse(const char *path, const char *text, size_t length, GError **error);
GString *platform_read_text(const char *path, GError **error);
void platform_free(platform_t *platform);

static inline platform_host_t *platform_host(const platform_t *platform, int index)
{
    return &g_array_index(platform->hosts, platform_host_t, index);
}

/* The innermost zone that holds both. */
const zone_t *zone_common(const zone_t *first, const zone_t *second);

#endif
