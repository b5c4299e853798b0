/* Which host each rank runs on. */
#ifndef RMASIM_PLATFORM_PLACEMENT_H
#define RMASIM_PLATFORM_PLACEMENT_H

#include "base/error.h"

typedef struct {
    const char *name;
    int cores;
    double speed; /* flops a second of one core */
} host_t;

/* Round robin deals ranks in turn to the hosts that block order would fill. Random shuffles the hosts, then fills. */
typedef enum { PLACEMENT_BLOCK, PLACEMENT_ROUND_ROBIN, PLACEMENT_RANDOM } placement_order_t;

typedef struct {
    int ranks;
    int ranks_per_host; /* 0: the cores of the host, or 1 for a line of a host file; a number in that file overrides it
                         */
    const char *hostfile; /* NULL: all hosts, in natural order */
    placement_order_t order;
    guint32 seed;
} placement_request_t;

/* Returns each rank's index in `hosts`, for g_free, or NULL. Ranks wrap round when the hosts run out. */
int *placement_make(const placement_request_t *request, const host_t *hosts, int host_count, GError **error);

/* For a second job, which must keep off the hosts of the first one's `taken_count` ranks. */
int *placement_make_beside(const placement_request_t *request, const host_t *hosts, int host_count, const int *taken,
                           int taken_count, GError **error);

#endif
