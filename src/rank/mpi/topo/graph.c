/* Graph topologies: those that every rank describes whole, and distributed ones. */
#include "rank/mpi/comm/topology.h"
#include "rank/mpi/construct/construct.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/info.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

static int check_ranks(int count, const int ranks[], int size)
{
    TRY(topology_check_array(count, ranks));
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return fail(SIM_ERR_RANK, "an edge names rank %d, in a graph of %d", ranks[i], size);
    return SIM_SUCCESS;
}

static int first_edge(const int index[], int node)
{
    return node > 0 ? index[node - 1] : 0;
}

static int check_graph(const comm_t *comm, int nodes, const int index[], const int edges[])
{
    TRY(topology_check_array(nodes, index));
    if (nodes > comm->size)
        return fail(SIM_ERR_ARG, "the graph has more than the communicator's %d ranks", comm->size);
    for (int node = 0; node < nodes; node++)
        if (index[node] < first_edge(index, node))
            return fail(SIM_ERR_ARG, "the index falls at node %d", node);
    return check_ranks(first_edge(index, nodes), edges, nodes);
}

static int *copy_numbers(const int numbers[], int count)
{
    return count ? heap_copy(numbers, count * sizeof *numbers) : heap_alloc(0);
}

/* `weights` may be MPI_UNWEIGHTED. */
static neighbors_t copy_neighbors(int count, const int ranks[], const int weights[])
{
    return (neighbors_t){count, copy_numbers(ranks, count),
                         weights == SIM_UNWEIGHTED ? NULL : copy_numbers(weights, count)};
}

static int degree_of(const topology_t *graph, int node)
{
    return graph->index[node] - first_edge(graph->index, node);
}

int impl_Graph_create(comm_handle_t handle, int nnodes, const int index[], const int edges[], int reorder,
                      comm_handle_t *newcomm)
{
    (void)reorder;
    comm_t *parent;
    TRY(comm_get_intra(handle, &parent));
    TRY(check_graph(parent, nnodes, index, edges));
    REQUIRE_POINTER(newcomm);
    comm_t *comm = comm_first_ranks(parent, nnodes);
    *newcomm = comm_handle(comm);
    if (!comm)
        return SIM_SUCCESS;
    topology_t *graph = topology_attach(comm, SIM_GRAPH);
    graph->index = copy_numbers(index, nnodes);
    graph->edges = copy_numbers(edges, first_edge(index, nnodes));
    const int *own = graph->edges + first_edge(index, comm->rank);
    graph->sources = copy_neighbors(degree_of(graph, comm->rank), own, SIM_UNWEIGHTED);
    graph->destinations = copy_neighbors(graph->sources.count, own, SIM_UNWEIGHTED);
    return SIM_SUCCESS;
}

int impl_Graph_map(comm_handle_t handle, int nnodes, const int index[], const int edges[], int *newrank)
{
    comm_t *comm;
    TRY(comm_get_intra(handle, &comm));
    TRY(check_graph(comm, nnodes, index, edges));
    REQUIRE_POINTER(newrank);
    *newrank = comm->rank < nnodes ? comm->rank : SIM_UNDEFINED;
    return SIM_SUCCESS;
}

int impl_Graphdims_get(comm_handle_t handle, int *nnodes, int *nedges)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_GRAPH, &comm));
    REQUIRE_POINTER(nnodes);
    REQUIRE_POINTER(nedges);
    *nnodes = comm->size;
    *nedges = first_edge(comm->topology->index, comm->size);
    return SIM_SUCCESS;
}

int impl_Graph_get(comm_handle_t handle, int maxindex, int maxedges, int index[], int edges[])
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_GRAPH, &comm));
    const topology_t *graph = comm->topology;
    TRY(topology_copy_out(graph->index, comm->size, index, maxindex));
    return topology_copy_out(graph->edges, first_edge(graph->index, comm->size), edges, maxedges);
}

int impl_Graph_neighbors_count(comm_handle_t handle, int rank, int *nneighbors)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_GRAPH, &comm));
    TRY(comm_check_rank(comm, rank));
    REQUIRE_POINTER(nneighbors);
    *nneighbors = degree_of(comm->topology, rank);
    return SIM_SUCCESS;
}

/* An array that is too short gets the first of the numbers. */
static int copy_first(const int *numbers, int count, int *array, int capacity)
{
    return topology_copy_out(numbers, count < capacity ? count : capacity, array, capacity);
}

int impl_Graph_neighbors(comm_handle_t handle, int rank, int maxneighbors, int neighbors[])
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_GRAPH, &comm));
    TRY(comm_check_rank(comm, rank));
    const topology_t *graph = comm->topology;
    return copy_first(graph->edges + first_edge(graph->index, rank), degree_of(graph, rank), neighbors, maxneighbors);
}

static int check_edges(const comm_t *comm, int count, const int ranks[], const int weights[])
{
    TRY(check_ranks(count, ranks, comm->size));
    if (count > 0 && (!weights || weights == SIM_WEIGHTS_EMPTY))
        return fail(SIM_ERR_ARG, "there are %d edges, and neither weights nor MPI_UNWEIGHTED", count);
    for (int i = 0; i < count && weights != SIM_UNWEIGHTED; i++)
        if (weights[i] < 0)
            return fail(SIM_ERR_ARG, "the weight %d is negative", weights[i]);
    return SIM_SUCCESS;
}

static comm_handle_t publish_distributed(const comm_t *parent, neighbors_t sources, neighbors_t destinations,
                                         info_handle_t info)
{
    comm_t *comm = comm_first_ranks(parent, parent->size);
    topology_t *graph = topology_attach(comm, SIM_DIST_GRAPH);
    graph->sources = sources;
    graph->destinations = destinations;
    comm_apply_hints(comm, info);
    return comm_handle(comm);
}

int impl_Dist_graph_create_adjacent(comm_handle_t handle, int indegree, const int sources[], const int sourceweights[],
                                    int outdegree, const int destinations[], const int destweights[],
                                    info_handle_t info, int reorder, comm_handle_t *newcomm)
{
    (void)reorder;
    comm_t *parent;
    TRY(comm_get_intra(handle, &parent));
    TRY(check_edges(parent, indegree, sources, sourceweights));
    TRY(check_edges(parent, outdegree, destinations, destweights));
    TRY(info_check(info));
    REQUIRE_POINTER(newcomm);
    *newcomm = publish_distributed(parent, copy_neighbors(indegree, sources, sourceweights),
                                   copy_neighbors(outdegree, destinations, destweights), info);
    return SIM_SUCCESS;
}

/* What one end of an edge is told of it. */
typedef struct {
    int other, weight, outgoing;
} edge_end_t;

/* Sends end i to rank `owners[i]`. Returns the ends that this rank is sent, on the heap, and sets how many. */
static edge_end_t *distribute_ends(const comm_t *comm, const edge_end_t ends[], const int owners[], int *count_p)
{
    int size = comm->size;
    int *sent = heap_zeroed(4 * (size_t)size, sizeof(int)), *sent_at = sent + size;
    int *received = sent_at + size, *received_at = received + size;
    for (int i = 0; i < *count_p; i++)
        sent[owners[i]] += sizeof *ends;
    impl_Alltoall(sent, 1, SIM_INT, received, 1, SIM_INT, comm_handle(comm));
    for (int rank = 0; rank < size; rank++) {
        sent_at[rank] = sent[rank] + (rank ? sent_at[rank - 1] : 0);
        received_at[rank] = rank ? received_at[rank - 1] + received[rank - 1] : 0;
    }
    edge_end_t *sorted = heap_alloc(*count_p * sizeof *ends);
    for (int i = *count_p - 1; i >= 0; i--)
        sorted[(sent_at[owners[i]] -= sizeof *ends) / sizeof *ends] = ends[i];
    *count_p = (int)((received_at[size - 1] + received[size - 1]) / sizeof *ends);
    edge_end_t *own = heap_zeroed(*count_p, sizeof *own);
    impl_Alltoallv(sorted, sent, sent_at, SIM_BYTE, own, received, received_at, SIM_BYTE, comm_handle(comm));
    free(sorted);
    free(sent);
    return own;
}

static neighbors_t select_ends(const edge_end_t ends[], int count, bool outgoing, bool weighted)
{
    neighbors_t neighbors = {0, heap_alloc(count * sizeof(int)), weighted ? heap_alloc(count * sizeof(int)) : NULL};
    for (int i = 0; i < count; i++) {
        if (ends[i].outgoing != outgoing)
            continue;
        if (weighted)
            neighbors.weights[neighbors.count] = ends[i].weight;
        neighbors.ranks[neighbors.count++] = ends[i].other;
    }
    return neighbors;
}

static int add_degrees(int count, const int degrees[], int *total_p)
{
    enum { MAX_EDGES = 1 << 26 };
    TRY(topology_check_array(count, degrees));
    for (int i = 0; i < count; i++) {
        if (degrees[i] < 0 || degrees[i] > MAX_EDGES - *total_p)
            return fail(SIM_ERR_ARG, "the degree %d is negative, or makes more than %d edges", degrees[i], MAX_EDGES);
        *total_p += degrees[i];
    }
    return SIM_SUCCESS;
}

int impl_Dist_graph_create(comm_handle_t handle, int n, const int sources[], const int degrees[],
                           const int destinations[], const int weights[], info_handle_t info, int reorder,
                           comm_handle_t *newcomm)
{
    (void)reorder;
    comm_t *parent;
    int edges = 0, count = 0;
    TRY(comm_get_intra(handle, &parent));
    TRY(check_ranks(n, sources, parent->size));
    TRY(add_degrees(n, degrees, &edges));
    TRY(check_edges(parent, edges, destinations, weights));
    TRY(info_check(info));
    REQUIRE_POINTER(newcomm);

    bool weighted = weights != SIM_UNWEIGHTED;
    edge_end_t *ends = heap_zeroed(2 * (size_t)edges, sizeof *ends);
    int *owners = heap_zeroed(2 * (size_t)edges, sizeof *owners);
    for (int i = 0, edge = 0; i < n; i++) {
        for (int last = edge + degrees[i]; edge < last; edge++) {
            int weight = weighted ? weights[edge] : 0;
            owners[count] = sources[i];
            ends[count++] = (edge_end_t){destinations[edge], weight, true};
            owners[count] = destinations[edge];
            ends[count++] = (edge_end_t){sources[i], weight, false};
        }
    }
    edge_end_t *own = distribute_ends(parent, ends, owners, &count);
    *newcomm = publish_distributed(parent, select_ends(own, count, false, weighted),
                                   select_ends(own, count, true, weighted), info);
    free(own);
    free(owners);
    free(ends);
    return SIM_SUCCESS;
}

int impl_Dist_graph_neighbors_count(comm_handle_t handle, int *indegree, int *outdegree, int *weighted)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_DIST_GRAPH, &comm));
    REQUIRE_POINTER(indegree);
    REQUIRE_POINTER(outdegree);
    REQUIRE_POINTER(weighted);
    *indegree = comm->topology->sources.count;
    *outdegree = comm->topology->destinations.count;
    *weighted = comm->topology->sources.weights != NULL;
    return SIM_SUCCESS;
}

static int report_neighbors(const neighbors_t *neighbors, int capacity, int ranks[], int weights[])
{
    TRY(copy_first(neighbors->ranks, neighbors->count, ranks, capacity));
    if (!neighbors->weights || weights == SIM_UNWEIGHTED || weights == SIM_WEIGHTS_EMPTY)
        return SIM_SUCCESS;
    return copy_first(neighbors->weights, neighbors->count, weights, capacity);
}

int impl_Dist_graph_neighbors(comm_handle_t handle, int maxindegree, int sources[], int sourceweights[],
                              int maxoutdegree, int destinations[], int destweights[])
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_DIST_GRAPH, &comm));
    TRY(report_neighbors(&comm->topology->sources, maxindegree, sources, sourceweights));
    return report_neighbors(&comm->topology->destinations, maxoutdegree, destinations, destweights);
}
