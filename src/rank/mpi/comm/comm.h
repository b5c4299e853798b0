/* Communicators.
 *
 * The engine knows an inter-communicator as one communicator over both groups, in which the group whose rank 0 has the
 * lower world rank comes first. A `peer` is a rank as the engine counts it. A `starter` is whatever may still start an
 * operation on a communicator: the program's handle, or a persistent request. */
#ifndef RMASIM_RANK_MPI_COMM_COMM_H
#define RMASIM_RANK_MPI_COMM_COMM_H

#include "rank/mpi/comm/group.h"
#include "rank/mpi/core/object.h"
#include "rank/runtime/runtime.h"

/* The one kind of hardware by which a communicator can be split. */
#define HOST_RESOURCE "rmasim://host"

typedef struct topology topology_t;

typedef struct {
    object_t object;
    int rank, size; /* in the local group */
    group_t *group;
    bool is_inter;
    group_t *remote;               /* whom messages address: `group` again, unless is_inter */
    int local_start, remote_start; /* the peer that is rank 0 of each group */
    topology_t *topology;          /* NULL if it has none */
    unsigned assertions;           /* a bit for each mpi_assert_ hint that is true */
    int references, starters;
    struct channel_count *channel_counts; /* of partitioned.c, for free */
    int channel_kinds;
} comm_t;

/* Creates MPI_COMM_WORLD and MPI_COMM_SELF. */
void comm_open_world(void);

/* These fail with MPI_ERR_COMM. */
int comm_get(comm_handle_t handle, comm_t **comm_p);
int comm_get_intra(comm_handle_t handle, comm_t **comm_p);
int comm_get_inter(comm_handle_t handle, comm_t **comm_p);

/* Fails with MPI_ERR_RANK unless a message can address that rank. */
int comm_check_rank(const comm_t *comm, int rank);

static inline int comm_id(const comm_t *comm)
{
    return handle_index(comm->object.handle);
}

/* A command on that communicator. */
static inline command_t comm_command(const comm_t *comm, command_kind_t kind)
{
    command_t command = runtime_command(kind);
    command.object = comm_id(comm);
    return command;
}

/* A reference keeps the structure after MPI_Comm_free. Releasing it sends no command. */
comm_t *comm_retain(comm_t *comm);
void comm_release(comm_t *comm);

/* A starter keeps the engine's communicator as well. The last to go tells the engine. */
void comm_add_starter(comm_t *comm);
void comm_drop_starter(comm_t *comm);

/* For constructors: a communicator with a number and its parent's error handler, if it has a parent. Then either give
 * it groups, or release it. */
comm_t *comm_new(const comm_t *parent);

/* Takes over a reference to each group. `remote` is NULL for an intra-communicator. */
void comm_set_groups(comm_t *comm, group_t *group, group_t *remote);

/* Takes note of the hints that it knows. The info object has been checked. */
void comm_apply_hints(comm_t *comm, info_handle_t info);

static inline comm_handle_t comm_handle(const comm_t *comm)
{
    return comm ? comm->object.handle : HANDLE_NULL;
}

#endif
