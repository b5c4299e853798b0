/* Communicators. One object serves all members, and each has a membership of its own. */
#ifndef RMASIM_ENGINE_COMMUNICATOR_H
#define RMASIM_ENGINE_COMMUNICATOR_H

#include "engine/actor.h"
#include "engine/host_map.h"

/* What MPICH reduces to agree on the context of a new communicator. */
enum { CONTEXT_MASK_BYTES = 256 };

typedef struct {
    job_t *job;
    int64_t context; /* above 0, and never used again */
    members_t members;
    const int32_t *table; /* NULL if the members are a range */
    int references, joined;
    GHashTable *instances; /* of collective.c, by sequence number; NULL before the first */
    host_map_t *host_map;  /* NULL until comm_host_map */
} comm_t;

typedef struct membership {
    comm_t *comm;
    int rank;
    int32_t sequence; /* of its next collective */
} membership_t;

void communicator_install(job_t *job);

/* A communicator over the same ranks, with no reference yet. */
comm_t *comm_duplicate(comm_t *comm);
comm_t *comm_reference(comm_t *comm);
void comm_release(comm_t *comm);

host_map_t *comm_host_map(comm_t *comm);

static inline int comm_size(const comm_t *comm)
{
    return comm->members.size;
}

static inline int comm_world_rank(const comm_t *comm, int rank)
{
    return comm->table ? comm->table[rank] : comm->members.first + rank * comm->members.stride;
}

static inline actor_t *comm_actor(const comm_t *comm, int rank)
{
    return &comm->job->actors[comm_world_rank(comm, rank)];
}

/* The number of its next collective, which is that one's tag. */
static inline int32_t membership_next_sequence(membership_t *membership)
{
    int32_t sequence = membership->sequence;
    membership->sequence = sequence == INT32_MAX ? 0 : sequence + 1;
    return sequence;
}

/* Of the current command's communicator. */
static inline membership_t *comm_membership(const actor_t *actor)
{
    return id_table_get(&actor->memberships, actor->order.command.object);
}

#endif
