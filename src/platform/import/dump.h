/* The nodes and ports that ibnetdiscover has printed. dump.c parses them, and infiniband.c makes hosts and cables. */
#ifndef RMASIM_PLATFORM_IMPORT_DUMP_H
#define RMASIM_PLATFORM_IMPORT_DUMP_H

#include "platform/import/survey.h"

typedef enum { DUMP_SWITCH, DUMP_ADAPTER, DUMP_ROUTER } dump_kind_t;

typedef struct {
    const char *id;          /* such as "H-0002c90300a1b2c0" */
    const char *description; /* NULL until its own record comes */
    dump_kind_t kind;
    guint64 system; /* the GUID of the device that it is part of, or 0 */
    const line_t *line;
    int node; /* in the survey, or -1 */
} dump_node_t;

/* A cable, as one of its ends has it. */
typedef struct {
    dump_node_t *ends[2];
    int ports[2];
    const char *rate; /* such as "4xEDR" */
    double bandwidth; /* 0 if the rate is not known */
    const line_t *line;
} dump_port_t;

/* As the other end has it. */
static inline dump_port_t dump_turned(dump_port_t port)
{
    return (dump_port_t){
        {port.ends[1], port.ends[0]}, {port.ports[1], port.ports[0]}, port.rate, port.bandwidth, port.line};
}

typedef struct {
    GPtrArray *nodes;
    GArray *cables; /* dump_port_t: one for each cable */
} dump_t;

/* The dump must be cleared whatever the result. It lasts no longer than the listing. */
bool dump_parse(survey_t *survey, const GArray *listing, dump_t *dump, GError **error);
void dump_clear(dump_t *dump);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dump_t, dump_clear)

#endif
