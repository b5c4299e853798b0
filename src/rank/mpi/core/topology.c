#include "rank/mpi/core/topology.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

topology_t *topology_attach(comm_t *comm, int kind)
{
    return comm->topology = heap_copy(&(topology_t){.kind = kind, .references = 1}, sizeof(topology_t));
}

topology_t *topology_retain(topology_t *topology)
{
    if (topology)
        topology->references++;
    return topology;
}

void topology_release(topology_t *topology)
{
    if (!topology || --topology->references > 0)
        return;
    free(topology->sources.ranks);
    free(topology->sources.weights);
    free(topology->destinations.ranks);
    free(topology->destinations.weights);
    free(topology->lengths);
    free(topology->periodic);
    free(topology->index);
    free(topology->edges);
    free(topology);
}

int topology_get(MPI_Comm handle, int kind, comm_t **comm_p)
{
    static const char *const names[] = {[ANY_TOPOLOGY] = "",
                                        [MPI_CART] = "Cartesian ",
                                        [MPI_GRAPH] = "graph ",
                                        [MPI_DIST_GRAPH] = "distributed graph "};
    TRY(comm_get(handle, comm_p));
    const topology_t *topology = (*comm_p)->topology;
    if (!topology || (kind != ANY_TOPOLOGY && kind != topology->kind))
        return fail(MPI_ERR_TOPOLOGY, "the communicator has no %stopology", names[kind]);
    return MPI_SUCCESS;
}

comm_t *topology_first_ranks(const comm_t *parent, int size)
{
    return comm_split(parent, parent->rank < size ? 0 : MPI_UNDEFINED, parent->rank, 0);
}

int topology_check_array(int count, const int *array)
{
    if (count < 0)
        return fail(MPI_ERR_ARG, "the length of an array, %d, is negative", count);
    if (count > 0)
        REQUIRE_POINTER(array);
    return MPI_SUCCESS;
}

int topology_copy_out(const int *numbers, int count, int *array, int capacity)
{
    if (capacity < count)
        return fail(MPI_ERR_ARG, "an array of %d is too short for %d numbers", capacity, count);
    TRY(topology_check_array(count, array));
    for (int i = 0; i < count; i++)
        array[i] = numbers[i];
    return MPI_SUCCESS;
}

int impl_Topo_test(MPI_Comm handle, int *status)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(status);
    *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
