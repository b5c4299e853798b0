/* Collectives. Those whose sizes every rank knows have a kind of their own, and the others are lists of messages. */
#include "command/blocks.h"
#include "recorder/wrap.h"

#include <stdlib.h>

/* A buffer's pieces: one count or an array of counts, and one type or an array of types. */
typedef struct {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    const void *counts;
    size_t count_size;
    const MPI_Datatype *types;
} side_t;

static items_t piece_of(const side_t *side, int index)
{
    MPI_Count count = !side->counts                     ? side->count
                      : side->count_size == sizeof(int) ? ((const int *)side->counts)[index]
                                                        : ((const MPI_Count *)side->counts)[index];
    return items_of(count, !count ? MPI_DATATYPE_NULL : side->types ? side->types[index] : side->type);
}

static int64_t scattered(items_t items)
{
    return blocks_to_pack(items.blocks);
}

static items_t whole_of(const side_t *side, int pieces)
{
    return items_of(side->count * pieces, side->count ? side->type : MPI_DATATYPE_NULL);
}

typedef struct {
    const comm_t *comm;
    entry_t entry;
    int64_t *list;
} collective_t;

/* On an inter-communicator it gives up, and the caller must not read the arguments. */
static bool begin(collective_t *collective, command_kind_t kind, MPI_Comm comm, int root)
{
    *collective = (collective_t){comm_of(comm), entry_of(kind), NULL};
    collective->entry.command.object = collective->comm->id;
    collective->entry.command.root = root;
    if (kind == COMMAND_BARRIER || !collective->comm->is_inter)
        return true;
    part_give_up("of the collectives on an inter-communicator, the recorder knows only MPI_Barrier");
    return false;
}

static void set_sizes(collective_t *collective, items_t piece, items_t given, items_t taken)
{
    command_t *command = &collective->entry.command;
    command->bytes = piece.bytes;
    command->blocks = scattered(given);
    command->result_blocks = scattered(taken);
}

static void end(collective_t *collective, form_t form)
{
    collective->entry.list = collective->list;
    request_note(&collective->entry, form, 0);
    free(collective->list);
}

static void list_sizes(collective_t *collective, const side_t *side)
{
    collective->entry.command.list_count = collective->comm->size;
    collective->list = allocate(collective->comm->size, sizeof *collective->list);
    for (int rank = 0; rank < collective->comm->size; rank++)
        collective->list[rank] = piece_of(side, rank).bytes;
}

static void begin_exchange(collective_t *collective, int most_pieces)
{
    collective->entry.command.kind = COMMAND_EXCHANGE;
    collective->list = allocate(2 * (size_t)most_pieces, sizeof *collective->list);
}

/* All sends come first. */
static void add_piece(collective_t *collective, bool sends, int peer, items_t items)
{
    command_t *command = &collective->entry.command;
    collective->list[command->list_count++] = peer;
    collective->list[command->list_count++] = items.bytes;
    command->send_count += sends;
    *(sends ? &command->blocks : &command->result_blocks) += scattered(items);
}

/* As in a simulation: each rank begins with its neighbour, and an empty piece is no message. */
static void add_for_others(collective_t *collective, bool sends, const side_t *side)
{
    for (int step = 1; step < collective->comm->size; step++) {
        int rank = (collective->comm->rank + step) % collective->comm->size;
        if (piece_of(side, rank).bytes)
            add_piece(collective, sends, rank, piece_of(side, rank));
    }
}

static void note_barrier(MPI_Comm comm, form_t form)
{
    collective_t collective;
    begin(&collective, COMMAND_BARRIER, comm, 0);
    end(&collective, form);
}

static void note_bcast(side_t data, int root, MPI_Comm comm, form_t form)
{
    collective_t collective;
    if (!begin(&collective, COMMAND_BCAST, comm, root))
        return;
    items_t items = piece_of(&data, 0), none = {0};
    bool is_root = collective.comm->rank == root;
    set_sizes(&collective, items, is_root ? items : none, is_root ? none : items);
    end(&collective, form);
}

/* Between each rank's `own` buffer and the root's buffer for `all`. */
static void note_rooted(command_kind_t kind, side_t own, side_t all, int root, MPI_Comm comm, form_t form)
{
    collective_t collective;
    if (!begin(&collective, kind, comm, root))
        return;
    bool gathers = kind == COMMAND_GATHER, is_root = collective.comm->rank == root;
    items_t piece = is_root ? piece_of(&all, root) : piece_of(&own, 0);
    if (all.count_size) {
        begin_exchange(&collective, collective.comm->size);
        if (is_root)
            add_for_others(&collective, !gathers, &all);
        else if (piece.bytes)
            add_piece(&collective, gathers, root, piece);
    } else {
        items_t mine = own.buffer == MPI_IN_PLACE ? (items_t){0} : piece_of(&own, 0);
        items_t whole = is_root ? whole_of(&all, collective.comm->size) : (items_t){0};
        set_sizes(&collective, piece, gathers ? mine : whole, gathers ? whole : mine);
    }
    end(&collective, form);
}

static void note_allgather(side_t out, side_t in, MPI_Comm comm, form_t form)
{
    collective_t collective;
    if (!begin(&collective, COMMAND_ALLGATHER, comm, 0))
        return;
    items_t own = out.buffer == MPI_IN_PLACE ? piece_of(&in, collective.comm->rank) : piece_of(&out, 0);
    set_sizes(&collective, own, own, whole_of(&in, collective.comm->size));
    if (in.count_size)
        list_sizes(&collective, &in);
    for (int rank = 0; in.count_size && rank < collective.comm->size; rank++)
        collective.entry.command.result_blocks += scattered(piece_of(&in, rank));
    end(&collective, form);
}

static void note_alltoall(side_t out, side_t in, MPI_Comm comm, form_t form)
{
    collective_t collective;
    if (!begin(&collective, COMMAND_ALLTOALL, comm, 0))
        return;
    int size = collective.comm->size;
    out = out.buffer == MPI_IN_PLACE ? in : out;
    if (in.count_size) {
        begin_exchange(&collective, 2 * size);
        add_for_others(&collective, true, &out);
        add_for_others(&collective, false, &in);
    } else {
        set_sizes(&collective, piece_of(&in, 0), whole_of(&out, size), whole_of(&in, size));
    }
    end(&collective, form);
}

static void note_reduction(command_kind_t kind, side_t data, MPI_Op op, int root, MPI_Comm comm, form_t form)
{
    collective_t collective;
    if (!begin(&collective, kind, comm, root))
        return;
    int rank = collective.comm->rank;
    items_t items = piece_of(&data, rank);
    bool has_result = kind == COMMAND_REDUCE ? rank == root : kind != COMMAND_EXSCAN || rank > 0;
    set_sizes(&collective, items, kind == COMMAND_REDUCE_SCATTER ? whole_of(&data, collective.comm->size) : items,
              has_result ? items : (items_t){0});
    collective.entry.command.element = items_of(0, data.type).element;
    collective.entry.command.reduction = reduction_of(op);
    if (data.count_size)
        list_sizes(&collective, &data);
    end(&collective, form);
}

typedef struct {
    int in_count, out_count;
    int *sources, *targets; /* in one allocation */
} neighbors_t;

static neighbors_t neighbors_of(MPI_Comm comm, int rank)
{
    neighbors_t all = {0};
    int topology, is_weighted = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(comm, &all.in_count);
        all.out_count = all.in_count *= 2;
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, rank, &all.in_count);
        all.out_count = all.in_count;
    } else {
        PMPI_Dist_graph_neighbors_count(comm, &all.in_count, &all.out_count, &is_weighted);
    }
    all.targets = all.sources = allocate(2 * ((size_t)all.in_count + all.out_count), sizeof(int));
    for (int i = 0; topology == MPI_CART && i < all.in_count; i += 2)
        PMPI_Cart_shift(comm, i / 2, 1, &all.sources[i], &all.sources[i + 1]);
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(comm, rank, all.in_count, all.sources);
    if (topology == MPI_DIST_GRAPH) {
        all.targets += 2 * all.in_count;
        PMPI_Dist_graph_neighbors(comm, all.in_count, all.sources, all.sources + all.in_count, all.out_count,
                                  all.targets, all.targets + all.out_count);
    }
    return all;
}

static void note_neighbors(side_t out, side_t in, MPI_Comm comm, form_t form)
{
    collective_t collective;
    int topology;
    if (!begin(&collective, COMMAND_EXCHANGE, comm, 0))
        return;
    neighbors_t all = neighbors_of(comm, collective.comm->rank);
    PMPI_Topo_test(comm, &topology);
    begin_exchange(&collective, all.in_count + all.out_count);
    for (int i = 0; i < all.out_count; i++)
        if (all.targets[i] != MPI_PROC_NULL)
            add_piece(&collective, true, all.targets[i], piece_of(&out, i));
    for (int step = 0; step < all.in_count; step++) {
        /* Where both neighbours in a dimension are one rank, what it sends downwards arrives from above. */
        int i = topology == MPI_CART ? step ^ 1 : step;
        if (all.sources[i] != MPI_PROC_NULL)
            add_piece(&collective, false, all.sources[i], piece_of(&in, i));
    }
    end(&collective, form);
    free(all.sources);
}

/* clang-format off */

/* A function in its three forms. `note` gets the arguments in `noted`, the communicator and the form. */
#define COLLECTIVE(name, started, suffix, parameters, arguments, note, noted) \
    AFTER(name, suffix, (SPREAD parameters MPI_Comm comm), (SPREAD arguments comm), note(SPREAD noted comm, BLOCKING)) \
    AFTER(started, suffix, (SPREAD parameters MPI_Comm comm, MPI_Request *request), (SPREAD arguments comm, request), \
          note(SPREAD noted comm, STARTED(request))) \
    SINCE_MPI_4(AFTER(name##_init, suffix, (SPREAD parameters MPI_Comm comm, MPI_Info info, MPI_Request *request), \
                      (SPREAD arguments comm, info, request), note(SPREAD noted comm, PERSISTENT(request))))

/* The kinds of buffer: as parameters, as arguments, and as a side_t. Each ends with a comma. */
#define ONE(x, count_t, displacement_t) void *x, count_t x##_count, MPI_Datatype x##_type,
#define ONE_ARGUMENTS(x) x, x##_count, x##_type,
#define ONE_SIDE(x) (side_t){.buffer = x, .count = x##_count, .type = x##_type},
#define MANY(x, count_t, displacement_t) \
    void *x, const count_t x##_counts[], const displacement_t x##_places[], MPI_Datatype x##_type,
#define MANY_ARGUMENTS(x) x, x##_counts, x##_places, x##_type,
#define MANY_SIDE(x) (side_t){.buffer = x, .type = x##_type, .counts = x##_counts, .count_size = sizeof *x##_counts},
#define MIXED(x, count_t, displacement_t) \
    void *x, const count_t x##_counts[], const displacement_t x##_places[], const MPI_Datatype x##_types[],
#define MIXED_ARGUMENTS(x) x, x##_counts, x##_places, x##_types,
#define MIXED_SIDE(x) (side_t){.buffer = x, .counts = x##_counts, .count_size = sizeof *x##_counts, .types = x##_types},

#define MOVE(name, started, suffix, count_t, displacement_t, OUT, IN, note) \
    COLLECTIVE(name, started, suffix, (const OUT(out, count_t, displacement_t) IN(in, count_t, displacement_t)), \
               (OUT##_ARGUMENTS(out) IN##_ARGUMENTS(in)), note, (OUT##_SIDE(out) IN##_SIDE(in)))
#define ROOTED(name, started, suffix, count_t, displacement_t, OUT, IN, noted) \
    COLLECTIVE(name, started, suffix, \
               (const OUT(out, count_t, displacement_t) IN(in, count_t, displacement_t) int root,), \
               (OUT##_ARGUMENTS(out) IN##_ARGUMENTS(in) root,), note_rooted, noted)
#define REDUCTION(name, started, suffix, count_t, kind) \
    COLLECTIVE(name, started, suffix, (const void *out, ONE(in, count_t, ) MPI_Op op,), (out, ONE_ARGUMENTS(in) op,), \
               note_reduction, (kind, ONE_SIDE(in) op, 0,))

#define COLLECTIVES(suffix, count_t, place_t) \
    COLLECTIVE(Bcast, Ibcast, suffix, (ONE(data, count_t, ) int root,), (ONE_ARGUMENTS(data) root,), note_bcast, \
               (ONE_SIDE(data) root,)) \
    ROOTED(Gather, Igather, suffix, count_t, place_t, ONE, ONE, (COMMAND_GATHER, ONE_SIDE(out) ONE_SIDE(in) root,)) \
    ROOTED(Gatherv, Igatherv, suffix, count_t, place_t, ONE, MANY, \
           (COMMAND_GATHER, ONE_SIDE(out) MANY_SIDE(in) root,)) \
    ROOTED(Scatter, Iscatter, suffix, count_t, place_t, ONE, ONE, (COMMAND_SCATTER, ONE_SIDE(in) ONE_SIDE(out) root,)) \
    ROOTED(Scatterv, Iscatterv, suffix, count_t, place_t, MANY, ONE, \
           (COMMAND_SCATTER, ONE_SIDE(in) MANY_SIDE(out) root,)) \
    MOVE(Allgather, Iallgather, suffix, count_t, place_t, ONE, ONE, note_allgather) \
    MOVE(Allgatherv, Iallgatherv, suffix, count_t, place_t, ONE, MANY, note_allgather) \
    MOVE(Alltoall, Ialltoall, suffix, count_t, place_t, ONE, ONE, note_alltoall) \
    MOVE(Alltoallv, Ialltoallv, suffix, count_t, place_t, MANY, MANY, note_alltoall) \
    MOVE(Alltoallw, Ialltoallw, suffix, count_t, place_t, MIXED, MIXED, note_alltoall) \
    MOVE(Neighbor_allgather, Ineighbor_allgather, suffix, count_t, place_t, ONE, ONE, note_neighbors) \
    MOVE(Neighbor_allgatherv, Ineighbor_allgatherv, suffix, count_t, place_t, ONE, MANY, note_neighbors) \
    MOVE(Neighbor_alltoall, Ineighbor_alltoall, suffix, count_t, place_t, ONE, ONE, note_neighbors) \
    MOVE(Neighbor_alltoallv, Ineighbor_alltoallv, suffix, count_t, place_t, MANY, MANY, note_neighbors) \
    MOVE(Neighbor_alltoallw, Ineighbor_alltoallw, suffix, count_t, MPI_Aint, MIXED, MIXED, note_neighbors) \
    COLLECTIVE(Reduce, Ireduce, suffix, (const void *out, ONE(in, count_t, ) MPI_Op op, int root,), \
               (out, ONE_ARGUMENTS(in) op, root,), note_reduction, (COMMAND_REDUCE, ONE_SIDE(in) op, root,)) \
    REDUCTION(Allreduce, Iallreduce, suffix, count_t, COMMAND_ALLREDUCE) \
    REDUCTION(Scan, Iscan, suffix, count_t, COMMAND_SCAN) \
    REDUCTION(Exscan, Iexscan, suffix, count_t, COMMAND_EXSCAN) \
    REDUCTION(Reduce_scatter_block, Ireduce_scatter_block, suffix, count_t, COMMAND_REDUCE_SCATTER) \
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, suffix, \
               (const void *out, void *in, const count_t in_counts[], MPI_Datatype in_type, MPI_Op op,), \
               (out, in, in_counts, in_type, op,), note_reduction, (COMMAND_REDUCE_SCATTER, MANY_SIDE(in) op, 0,))

COLLECTIVE(Barrier, Ibarrier, , (), (), note_barrier, ())
WITH_LARGE_COUNTS(COLLECTIVES)
/* clang-format on */
