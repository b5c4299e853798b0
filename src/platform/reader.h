/* What the files that read a platform share: platform.c loads the XML, schema.c checks each element's form and writes
 * it out, and zones.c, clusters.c and routes.c check what the elements mean. */
#ifndef RMASIM_PLATFORM_READER_H
#define RMASIM_PLATFORM_READER_H

#include "platform/platform.h"

#include <libxml/tree.h>

typedef enum { POINT_HOST, POINT_ROUTER, POINT_ZONE } point_kind_t;

/* Where a route can begin or end. The three kinds share one name space. */
typedef struct {
    point_kind_t kind;
    int line;
    const zone_t *parent;
    const zone_t *zone; /* of a POINT_ZONE */
    int host;           /* of a POINT_HOST: its index, until the hosts are sorted */
} point_t;

typedef struct {
    platform_t *platform;
    GError **error;
    GHashTable *points, *traces;   /* by name */
    GHashTable *routes, *warnings; /* sets of strings */
    GPtrArray *connections;        /* the <trace_connect> elements, which may come before what they name */
    double host_count, link_count;
    const xmlNode *cluster; /* the last one */
} reader_t;

/* platform.c */
xmlDoc *reader_parse_document(const char *path, const char *text, size_t length, GError **error);

int element_line(const xmlNode *element);
bool element_is(const xmlNode *element, const char *name);
/* "" if the attribute is absent. */
const char *element_text(const xmlNode *element, const char *attribute);
bool reader_refuse(reader_t *reader, const xmlNode *element, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Only the first warning of each format is shown. */
void reader_warn(reader_t *reader, const xmlNode *element, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Hands memory to the platform, and returns it. */
void *reader_keep(reader_t *reader, void *memory);
/* With the hosts' names, and no shape yet. */
wiring_t *reader_new_wiring(const reader_t *reader);

/* schema.c. Checks an element and all below it, and puts names and values in one spelling: quantities in SimGrid's
 * base units, a list of speeds as the one in use. */
bool schema_check(reader_t *reader, xmlNode *element);
double schema_number(const xmlNode *element, const char *attribute, double fallback);
void schema_write_start(reader_t *reader, const xmlNode *element);
void schema_write_end(reader_t *reader, const xmlNode *element);

/* properties.c. Only a <prop> that is ours may be read. properties_of is NULL if the element's hosts have none. */
bool properties_is_ours(const xmlNode *element);
bool properties_read(reader_t *reader, const xmlNode *element);
const hardware_t *properties_of(const xmlNode *element);

/* zones.c */
bool zones_read(reader_t *reader, xmlNode *root);
zone_t *zones_add(reader_t *reader, const xmlNode *element, zone_t *parent, zone_kind_t kind);
point_t *zones_add_point(reader_t *reader, const xmlNode *element, zone_t *parent, const char *name, point_kind_t kind);
/* The result lasts until the next host is added. */
platform_host_t *zones_add_host(reader_t *reader, const xmlNode *element, zone_t *zone, const char *name);
platform_link_t *zones_add_link(reader_t *reader, const xmlNode *element, const char *name, bool is_split);

/* clusters.c. The limits on hosts and links are checked for the whole file, before any is made. */
bool clusters_check_limits(reader_t *reader, xmlNode *element);
bool clusters_read_cluster(reader_t *reader, xmlNode *element, zone_t *parent);
bool clusters_read_cabinet(reader_t *reader, xmlNode *element, zone_t *zone);
/* NULL unless one cluster holds all hosts. */
wiring_t *clusters_wire(reader_t *reader);

/* groups.c. NULL unless the platform is a dragonfly that is written out in full. */
wiring_t *groups_recognize(const reader_t *reader, xmlNode *root);

/* subnet_zone.c. subnet_zone_read gives the platform its wiring if it is a subnet, and else does nothing. */
bool subnet_zone_has_property(const char *id);
bool subnet_zone_read_property(reader_t *reader, const xmlNode *element);
bool subnet_zone_read(reader_t *reader, xmlNode *root);

/* routes.c */
bool routes_read_route(reader_t *reader, xmlNode *element, zone_t *zone);
bool routes_read_host_link(reader_t *reader, xmlNode *element, zone_t *zone);

/* traces.c */
bool traces_read_trace(reader_t *reader, xmlNode *element, zone_t *zone);
bool traces_attach_to_host(reader_t *reader, const xmlNode *element, platform_host_t *host);
bool traces_attach_to_link(reader_t *reader, const xmlNode *element, platform_link_t *link);
bool traces_connect(reader_t *reader, const xmlNode *element);

#endif
