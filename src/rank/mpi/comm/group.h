/* Ordered sets of world ranks. A group never changes, so communicators, windows and handles share it. */
#ifndef RMASIM_RANK_MPI_COMM_GROUP_H
#define RMASIM_RANK_MPI_COMM_GROUP_H

#include "command/command.h"

#include "rank/mpi/core/api.h"

/* Its world ranks are first, first + stride and so on, unless it has a table. */
typedef struct {
    int size;
    int own_rank; /* MPI_UNDEFINED if this process is no member */
    int first, stride;
    const int32_t *table;

    int references;
    shared_span_t mapped; /* where the table is, if it is the engine's */
    int searches;         /* of the table, so far */
    int32_t *sorted;      /* ranks in order of world rank, once searches are frequent */
} group_t;

/* For MPI_Init. Returns the group of MPI_COMM_WORLD. */
group_t *group_open_world(void);

/* Each of these returns one reference. */
group_t *group_of_range(int size, int first, int stride);
group_t *group_of_table(int size, int32_t *world_ranks); /* takes over the table, which is on the heap */
group_t *group_of_members(const members_t *members, int own_rank);
group_t *group_retain(group_t *group);

void group_release(group_t *group);

/* Lends the group behind a handle. Fails with MPI_ERR_GROUP. */
int group_get(group_handle_t handle, group_t **group_p);

/* Gives the program a handle, which takes over one reference. */
group_handle_t group_publish(group_t *group);

static inline int group_world_rank(const group_t *group, int rank)
{
    return group->table ? group->table[rank] : group->first + rank * group->stride;
}

/* The rank in the group, or MPI_UNDEFINED. */
int group_rank_of(group_t *group, int world_rank);

/* Whether every member of `part` is in `whole`. */
bool group_includes(group_t *whole, const group_t *part);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_compare(group_t *one, const group_t *other);

#endif
