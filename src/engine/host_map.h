/* Which members of a communicator share a host. One map serves all of them.
 *
 * Hosts are numbered by their lowest rank, which is their leader. A rank's position counts those of its host. */
#ifndef RMASIM_ENGINE_HOST_MAP_H
#define RMASIM_ENGINE_HOST_MAP_H

#include <stdbool.h>

typedef struct {
    int size, hosts;
    bool even;        /* all hosts have equally many ranks */
    bool consecutive; /* no host's ranks have another's between them */
    int *host_of;     /* by rank */
    int *starts;      /* by host, and one more: where its ranks begin among `ranks` */
    int *ranks;
} host_map_t;

/* `machine_of` gives any number that tells a rank's host from the others. The map is a GRcBox. */
host_map_t *host_map_new(int size, int (*machine_of)(const void *context, int rank), const void *context);
void host_map_release(host_map_t *map);

int host_map_position(const host_map_t *map, int rank);

static inline int host_map_population(const host_map_t *map, int host)
{
    return map->starts[host + 1] - map->starts[host];
}

static inline int host_map_rank(const host_map_t *map, int host, int position)
{
    return map->ranks[map->starts[host] + position];
}

#endif
