/* All that a job needs around it: a clock, a network, and a host for each rank. */
#ifndef RMASIM_ENGINE_WORLD_H
#define RMASIM_ENGINE_WORLD_H

#include "engine/job.h"

/* The profile, the overrides and the topology must outlast the world. */
typedef struct {
    const profile_t *profile;
    char **overrides; /* as in changes_request_t */
    topology_t *topology;
    placement_request_t placement;
} world_request_t;

typedef struct {
    job_setup_t setup; /* for job_new, once the caller has added the source */
    int *host_of;
} world_t;

world_t *world_new(const world_request_t *request, GError **error);
void world_free(world_t *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_t, world_free)

changes_request_t world_changes(const profile_t *profile, char **overrides);

#endif
