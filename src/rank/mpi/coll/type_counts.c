#include "rank/mpi/coll/type_counts.h"

#include "rank/mpi/comm/topology.h"

static const comm_t *find(comm_handle_t handle)
{
    return (const comm_t *)object_find(HANDLE_COMM, handle);
}

int peer_count(comm_handle_t handle)
{
    const comm_t *comm = find(handle);
    return comm ? comm->remote->size : 0;
}

int send_type_count(comm_handle_t handle, const void *sendbuf)
{
    const comm_t *comm = find(handle);
    return comm && (sendbuf != SIM_IN_PLACE || comm->is_inter) ? comm->remote->size : 0;
}

int source_count(comm_handle_t handle)
{
    const comm_t *comm = find(handle);
    return comm && comm->topology ? comm->topology->sources.count : 0;
}

int destination_count(comm_handle_t handle)
{
    const comm_t *comm = find(handle);
    return comm && comm->topology ? comm->topology->destinations.count : 0;
}
