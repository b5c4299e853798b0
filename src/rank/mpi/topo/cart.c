/* Cartesian topologies. Ranks fill a grid in row-major order. */
#include "rank/mpi/comm/topology.h"
#include "rank/mpi/construct/construct.h"
#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

/* How far apart the ranks of two neighbours in that dimension are. */
static int stride_of(const topology_t *grid, int dimension)
{
    int stride = 1;
    for (int i = dimension + 1; i < grid->dimensions; i++)
        stride *= grid->lengths[i];
    return stride;
}

static int coordinate_of(const topology_t *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % grid->lengths[dimension];
}

/* Brings a coordinate into the grid. Returns -1 if it lies past an edge. */
static int wrap(const topology_t *grid, int dimension, int64_t coordinate)
{
    int length = grid->lengths[dimension];
    if (grid->periodic[dimension])
        return (int)((coordinate % length + length) % length);
    return coordinate >= 0 && coordinate < length ? (int)coordinate : -1;
}

static int shifted(const topology_t *grid, int rank, int dimension, int64_t distance)
{
    int from = coordinate_of(grid, rank, dimension), to = wrap(grid, dimension, from + distance);
    return to < 0 ? SIM_PROC_NULL : rank + (to - from) * stride_of(grid, dimension);
}

static neighbors_t neighbors_of(const topology_t *grid, int rank)
{
    neighbors_t neighbors = {.count = 2 * grid->dimensions};
    neighbors.ranks = heap_alloc(neighbors.count * sizeof(int));
    for (int i = 0; i < neighbors.count; i++)
        neighbors.ranks[i] = shifted(grid, rank, i / 2, i % 2 ? 1 : -1);
    return neighbors;
}

/* `kept` says which of the dimensions the grid has, or is NULL for all. */
static void attach_grid(comm_t *comm, int dimensions, const int lengths[], const int periodic[], const int kept[])
{
    topology_t *grid = topology_attach(comm, SIM_CART);
    grid->lengths = heap_alloc(dimensions * sizeof(int));
    grid->periodic = heap_alloc(dimensions * sizeof(int));
    for (int i = 0; i < dimensions; i++) {
        if (kept && !kept[i])
            continue;
        grid->lengths[grid->dimensions] = lengths[i];
        grid->periodic[grid->dimensions++] = periodic[i] != 0;
    }
    grid->sources = neighbors_of(grid, comm->rank);
    grid->destinations = neighbors_of(grid, comm->rank);
}

static int check_grid(const comm_t *comm, int dimensions, const int lengths[], const int periodic[], int *size_p)
{
    if (dimensions < 0)
        return fail(SIM_ERR_DIMS, "the number of dimensions, %d, is negative", dimensions);
    TRY(topology_check_array(dimensions, lengths));
    TRY(topology_check_array(dimensions, periodic));
    int64_t size = 1;
    for (int i = 0; i < dimensions; i++) {
        if (lengths[i] < 0)
            return fail(SIM_ERR_DIMS, "dimension %d has the negative length %d", i, lengths[i]);
        size *= lengths[i];
        if (size > comm->size)
            return fail(SIM_ERR_ARG, "the grid has more than the communicator's %d ranks", comm->size);
    }
    *size_p = (int)size;
    return SIM_SUCCESS;
}

int impl_Cart_create(comm_handle_t handle, int ndims, const int dims[], const int periods[], int reorder,
                     comm_handle_t *newcomm)
{
    (void)reorder;
    comm_t *parent;
    int size;
    TRY(comm_get_intra(handle, &parent));
    REQUIRE_POINTER(newcomm);
    *newcomm = HANDLE_NULL;
    TRY(check_grid(parent, ndims, dims, periods, &size));
    comm_t *comm = comm_first_ranks(parent, size);
    if (comm)
        attach_grid(comm, ndims, dims, periods, NULL);
    *newcomm = comm_handle(comm);
    return SIM_SUCCESS;
}

int impl_Cart_map(comm_handle_t handle, int ndims, const int dims[], const int periods[], int *newrank)
{
    comm_t *comm;
    int size;
    TRY(comm_get_intra(handle, &comm));
    TRY(check_grid(comm, ndims, dims, periods, &size));
    REQUIRE_POINTER(newrank);
    *newrank = comm->rank < size ? comm->rank : SIM_UNDEFINED;
    return SIM_SUCCESS;
}

int impl_Cart_sub(comm_handle_t handle, const int remain_dims[], comm_handle_t *newcomm)
{
    comm_t *parent;
    TRY(topology_get(handle, SIM_CART, &parent));
    const topology_t *grid = parent->topology;
    TRY(topology_check_array(grid->dimensions, remain_dims));
    REQUIRE_POINTER(newcomm);
    int color = 0;
    for (int i = 0; i < grid->dimensions; i++)
        if (!remain_dims[i])
            color = color * grid->lengths[i] + coordinate_of(grid, parent->rank, i);
    comm_t *comm = comm_split(parent, color, parent->rank, 0);
    attach_grid(comm, grid->dimensions, grid->lengths, grid->periodic, remain_dims);
    *newcomm = comm_handle(comm);
    return SIM_SUCCESS;
}

int impl_Cartdim_get(comm_handle_t handle, int *ndims)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_CART, &comm));
    REQUIRE_POINTER(ndims);
    *ndims = comm->topology->dimensions;
    return SIM_SUCCESS;
}

int impl_Cart_coords(comm_handle_t handle, int rank, int maxdims, int coords[])
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_CART, &comm));
    TRY(comm_check_rank(comm, rank));
    const topology_t *grid = comm->topology;
    if (maxdims < grid->dimensions)
        return fail(SIM_ERR_ARG, "an array of %d is too short for %d coordinates", maxdims, grid->dimensions);
    TRY(topology_check_array(grid->dimensions, coords));
    for (int i = 0; i < grid->dimensions; i++)
        coords[i] = coordinate_of(grid, rank, i);
    return SIM_SUCCESS;
}

int impl_Cart_get(comm_handle_t handle, int maxdims, int dims[], int periods[], int coords[])
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_CART, &comm));
    const topology_t *grid = comm->topology;
    TRY(topology_copy_out(grid->lengths, grid->dimensions, dims, maxdims));
    TRY(topology_copy_out(grid->periodic, grid->dimensions, periods, maxdims));
    return impl_Cart_coords(handle, comm->rank, maxdims, coords);
}

int impl_Cart_rank(comm_handle_t handle, const int coords[], int *rank)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_CART, &comm));
    const topology_t *grid = comm->topology;
    TRY(topology_check_array(grid->dimensions, coords));
    REQUIRE_POINTER(rank);
    int found = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        int coordinate = wrap(grid, i, coords[i]);
        if (coordinate < 0)
            return fail(SIM_ERR_ARG, "coordinate %d is not in a dimension of %d", coords[i], grid->lengths[i]);
        found = found * grid->lengths[i] + coordinate;
    }
    *rank = found;
    return SIM_SUCCESS;
}

int impl_Cart_shift(comm_handle_t handle, int direction, int distance, int *source, int *dest)
{
    comm_t *comm;
    TRY(topology_get(handle, SIM_CART, &comm));
    REQUIRE_POINTER(source);
    REQUIRE_POINTER(dest);
    const topology_t *grid = comm->topology;
    if (direction < 0 || direction >= grid->dimensions)
        return fail(grid->dimensions ? SIM_ERR_ARG : SIM_ERR_TOPOLOGY, "a grid of %d dimensions has no direction %d",
                    grid->dimensions, direction);
    *source = shifted(grid, comm->rank, direction, -(int64_t)distance);
    *dest = shifted(grid, comm->rank, direction, distance);
    return SIM_SUCCESS;
}

/* An int has at most 30 prime factors and 1,600 divisors. */
enum { MAX_FACTORS = 31, MAX_DIVISORS = 1600 };

/* The search for `count` factors, in falling order, whose largest and smallest differ least. As in MPICH, a tie
 * goes to those whose smallest factors are largest. */
typedef struct {
    int count;
    int divisors[MAX_DIVISORS], divisor_count; /* rising */
    int trial[MAX_FACTORS], best[MAX_FACTORS];
    int best_spread;
} factoring_t;

static bool power_reaches(int64_t base, int exponent, int target)
{
    int64_t power = 1;
    for (int i = 0; i < exponent && power < target; i++)
        power *= base;
    return power >= target;
}

static bool beats_best(const factoring_t *search)
{
    int i = search->count - 1;
    if (search->trial[0] - search->trial[i] < search->best_spread)
        return true;
    while (i > 0 && search->trial[i] == search->best[i])
        i--;
    return search->trial[i] > search->best[i];
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_FACTORS deep */
static void try_factors(factoring_t *search, int placed, int rest)
{
    if (placed == search->count) {
        if (!beats_best(search))
            return;
        search->best_spread = search->trial[0] - search->trial[placed - 1];
        for (int i = 0; i < placed; i++)
            search->best[i] = search->trial[i];
        return;
    }
    for (int i = 0; i < search->divisor_count; i++) {
        int factor = search->divisors[i];
        if (factor > rest || (placed > 0 && factor > search->trial[placed - 1]))
            return;
        search->trial[placed] = factor;
        if (rest % factor == 0 && power_reaches(factor, search->count - placed, rest) &&
            search->trial[0] - factor <= search->best_spread)
            try_factors(search, placed + 1, rest / factor);
    }
}

static void factor_evenly(factoring_t *search, int product)
{
    for (int divisor = 1; divisor <= product / divisor; divisor++)
        if (product % divisor == 0)
            search->divisors[search->divisor_count++] = divisor;
    for (int i = search->divisor_count - 1; i >= 0; i--)
        if (product / search->divisors[i] != search->divisors[i])
            search->divisors[search->divisor_count++] = product / search->divisors[i];
    search->best_spread = product;
    try_factors(search, 0, product);
}

int impl_Dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes < 1 || ndims < 0)
        return fail(ndims < 0 ? SIM_ERR_DIMS : SIM_ERR_ARG, "no grid has %d ranks in %d dimensions", nnodes, ndims);
    TRY(topology_check_array(ndims, dims));
    int rest = nnodes, open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0 || (dims[i] > 0 && rest % dims[i] != 0))
            return fail(SIM_ERR_DIMS, "a dimension of %d does not fit a grid of %d ranks", dims[i], nnodes);
        rest /= dims[i] ? dims[i] : 1;
        open += dims[i] == 0;
    }
    if (open == 0)
        return rest == 1 ? SIM_SUCCESS : fail(SIM_ERR_DIMS, "the dimensions do not make a grid of %d ranks", nnodes);
    factoring_t search = {.count = open < MAX_FACTORS ? open : MAX_FACTORS};
    factor_evenly(&search, rest);
    for (int i = 0, used = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = used < search.count ? search.best[used++] : 1;
    return SIM_SUCCESS;
}
