/* The collective steps from which the constructors of communicators are made. */
#ifndef RMASIM_RANK_MPI_CONSTRUCT_CONSTRUCT_H
#define RMASIM_RANK_MPI_CONSTRUCT_CONSTRUCT_H

#include "rank/mpi/comm/comm.h"

/* Collective over an intra-communicator. Returns NULL if the color is MPI_UNDEFINED. `flags` may be FLAG_BY_HOST. */
comm_t *comm_split(const comm_t *parent, int color, int key, uint32_t flags);

/* Likewise over an inter-communicator. It also returns NULL if no remote rank has that color. */
comm_t *comm_split_inter(const comm_t *parent, int color, int key);

/* Collective over the members alone. The groups are as for comm_set_groups, and the parent may be NULL. */
comm_t *comm_join(const comm_t *parent, group_t *group, group_t *remote, int tag);

/* A tag for comm_join, which tells those of several threads apart. */
int comm_tag_of_text(const char *text);

/* For the constructors that have no parent. The info object has been checked. */
int comm_publish_parentless(comm_t *comm, info_handle_t info, errhandler_handle_t errhandler, comm_handle_t *handle_p);

/* The first `size` ranks of the parent, or NULL for the others. */
comm_t *comm_first_ranks(const comm_t *parent, int size);

#endif
