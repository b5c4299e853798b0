/* The collectives between neighbours in a communicator's topology. */
#include "rank/mpi/coll/collective.h"
#include "rank/mpi/comm/topology.h"

/* If `gathers`, every destination gets the same piece. */
static int exchange(bool gathers, spread_t send, spread_t receive, comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(topology_get(handle, ANY_TOPOLOGY, &comm));
    const neighbors_t *sources = &comm->topology->sources, *destinations = &comm->topology->destinations;
    TRY(spread_check(&send, destinations->count));
    TRY(spread_check(&receive, sources->count));
    collective_t *collective = collective_new(comm, COMMAND_EXCHANGE, 0, 0);
    for (int i = 0; i < destinations->count; i++)
        if (destinations->ranks[i] != SIM_PROC_NULL)
            collective_give(collective, destinations->ranks[i], spread_piece(&send, gathers ? 0 : i));
    for (int i = 0; i < sources->count; i++) {
        /* What is sent downwards arrives from above, also where both neighbours in a dimension are one rank. */
        int slot = comm->topology->kind == SIM_CART ? i ^ 1 : i;
        if (sources->ranks[slot] != SIM_PROC_NULL)
            collective_take(collective, sources->ranks[slot], spread_piece(&receive, slot));
    }
    return collective_launch(collective, form);
}

COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, , (const ONE_COUNT(send), ONE_COUNT(recv), comm_handle_t comm),
           exchange, true, ONE_COUNT_OF(send), ONE_COUNT_OF(recv), comm)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, , (const ONE_COUNT(send), ONE_COUNT(recv), comm_handle_t comm),
           exchange, false, ONE_COUNT_OF(send), ONE_COUNT_OF(recv), comm)

/* Those that take arrays, for one width of integer. */
#define VARYING_COLLECTIVES(suffix, count_t, displacement_t) \
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, suffix, \
               (const void *sendbuf, count_t sendcount, type_handle_t sendtype, COUNTS(recv, count_t, displacement_t), \
                comm_handle_t comm), \
               exchange, true, ONE_COUNT_OF(send), COUNTS_OF(recv), comm) \
    COLLECTIVE( \
        Neighbor_alltoallv, Ineighbor_alltoallv, suffix, \
        (const COUNTS(send, count_t, displacement_t), COUNTS(recv, count_t, displacement_t), comm_handle_t comm), \
        exchange, false, COUNTS_OF(send), COUNTS_OF(recv), comm) \
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, suffix, \
               (const TYPES(send, count_t, int64_t), TYPES(recv, count_t, int64_t), comm_handle_t comm), exchange, \
               false, TYPES_OF(send), TYPES_OF(recv), comm)

VARYING_COLLECTIVES(, int, int)
VARYING_COLLECTIVES(_c, int64_t, int64_t)
