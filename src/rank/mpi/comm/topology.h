/* The grid or graph that a communicator may carry. Ranks are never reordered. */
#ifndef RMASIM_RANK_MPI_COMM_TOPOLOGY_H
#define RMASIM_RANK_MPI_COMM_TOPOLOGY_H

#include "rank/mpi/comm/comm.h"

/* Its arrays are on the heap. */
typedef struct {
    int count;
    int *ranks;   /* in a grid, the lower and the upper neighbour in each dimension, or MPI_PROC_NULL */
    int *weights; /* NULL unless it is a distributed graph that has them */
} neighbors_t;

/* It never changes, so duplicates of a communicator share it. */
struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    int references;
    neighbors_t sources, destinations;
    int dimensions, *lengths, *periodic; /* of a grid */
    int *index, *edges;                  /* of an MPI_GRAPH, as MPI_Graph_create takes them */
};

enum { ANY_TOPOLOGY = 0 };

/* Gives the communicator an empty topology of that kind. */
topology_t *topology_attach(comm_t *comm, int kind);

/* These take NULL too. */
topology_t *topology_retain(topology_t *topology);
void topology_release(topology_t *topology);

/* Fails with MPI_ERR_TOPOLOGY unless the communicator has one of that kind. */
int topology_get(comm_handle_t handle, int kind, comm_t **comm_p);

/* Fails with MPI_ERR_ARG if the count is negative, or if it is positive and there is no array. */
int topology_check_array(int count, const int *array);

/* Copies `count` numbers to an array of the program, or fails if that has no room. */
int topology_copy_out(const int *numbers, int count, int *array, int capacity);

#endif
