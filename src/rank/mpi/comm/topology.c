#include "rank/mpi/comm/topology.h"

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

static const char *adjective(int kind)
{
    switch (kind) {
    case SIM_CART:
        return "Cartesian ";
    case SIM_GRAPH:
        return "graph ";
    case SIM_DIST_GRAPH:
        return "distributed graph ";
    default:
        return "";
    }
}

int topology_get(comm_handle_t handle, int kind, comm_t **comm_p)
{
    TRY(comm_get(handle, comm_p));
    const topology_t *topology = (*comm_p)->topology;
    if (!topology || (kind != ANY_TOPOLOGY && kind != topology->kind))
        return fail(SIM_ERR_TOPOLOGY, "the communicator has no %stopology", adjective(kind));
    return SIM_SUCCESS;
}

int topology_check_array(int count, const int *array)
{
    if (count < 0)
        return fail(SIM_ERR_ARG, "the length of an array, %d, is negative", count);
    if (count > 0)
        REQUIRE_POINTER(array);
    return SIM_SUCCESS;
}

int topology_copy_out(const int *numbers, int count, int *array, int capacity)
{
    if (capacity < count)
        return fail(SIM_ERR_ARG, "an array of %d is too short for %d numbers", capacity, count);
    TRY(topology_check_array(count, array));
    for (int i = 0; i < count; i++)
        array[i] = numbers[i];
    return SIM_SUCCESS;
}

int impl_Topo_test(comm_handle_t handle, int *status)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    REQUIRE_POINTER(status);
    *status = comm->topology ? comm->topology->kind : SIM_UNDEFINED;
    return SIM_SUCCESS;
}
