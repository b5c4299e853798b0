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
    placement_request_t background; /* of a second job; its ranks are 0 if there is none */
} world_request_t;

typedef struct {
    job_setup_t setup; /* for job_new, once the caller has added the source */
    int *host_of;      /* by endpoint: the ranks of the job, then those of the background job */
    int background_ranks;
} world_t;

world_t *world_new(const world_request_t *request, GError **error);
void world_free(world_t *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(world_t, world_free)

/* As the setup stands, but for the ranks of the background job, which has no time limit. */
job_setup_t world_background_setup(const world_t *world);

changes_request_t world_changes(const profile_t *profile, char **overrides);

#endif
