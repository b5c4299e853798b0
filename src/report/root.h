/* Why ranks are late. Waiting for a late rank is only a symptom: its root is a slow link on the critical path, or
 * whatever the late ranks spend more time on than the others. */
#ifndef RMASIM_REPORT_ROOT_H
#define RMASIM_REPORT_ROOT_H

#include "report/tally.h"

typedef enum {
    ROOT_UNKNOWN,
    ROOT_SLOW_LINK,
    ROOT_SLOW_HOST,
    ROOT_CROWDED_HOST, /* it has more ranks for each core than the others */
    ROOT_RANK,         /* it is outside MPI for longer than the others */
    ROOT_WAIT,         /* the late ranks have waited themselves, for something other than late ranks */
    ROOT_WORK,         /* uneven computation, but of no one rank */
    ROOT_MESSAGES,
    ROOT_SOFTWARE
} root_kind_t;

/* Where messages are held up. */
typedef struct {
    char *link;       /* NULL at a NIC */
    const char *host; /* NULL for a link between switches */
} bottleneck_t;

typedef struct {
    root_kind_t kind;
    int rank;         /* or NO_RANK */
    const char *host; /* of that rank */
    double ratio; /* to what is usual: of its time outside MPI, the time that its host takes, or a link's bandwidth */
    const char *faster_host;      /* NULL, or what the ratio is to, since the usual host is as slow as that rank's */
    int other_ranks, other_hosts; /* that are about as late for the same reason */
    double latency_ratio;         /* of a link */
    int slow_links;               /* each way of a cable is one */
    bottleneck_t slow_link;
    bool stands_out;       /* that rank, by more than the noise of measured computation could make it */
    bool cores_are_shared; /* on the usual host */
    wait_t wait;
    double delay; /* what a slow link adds to the critical path */

    /* The place at which the critical path has most of its time in transit, and most of that in queues, if any. */
    bottleneck_t transit, backlog;
} root_t;

root_t root_find(const tally_t *tally);
void root_clear(root_t *root);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(root_t, root_clear)

static inline bool root_is_host(const root_t *root)
{
    return root->kind == ROOT_SLOW_HOST || root->kind == ROOT_CROWDED_HOST;
}

static inline bool part_is_lateness(int part)
{
    return part >= PART_WAITS && load_of_wait(part - PART_WAITS) == LOAD_LATENESS;
}

#endif
