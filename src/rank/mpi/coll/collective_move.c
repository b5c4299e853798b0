/* The collectives that move data without combining it. Those whose sizes every rank knows follow one of the engine's
 * schedules. The others, and all on an inter-communicator, are direct messages. */
#include "rank/mpi/coll/collective.h"

static int barrier(comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    return collective_launch(collective_new(comm, COMMAND_BARRIER, 0, 0), form);
}

static collective_t *new_exchange(comm_t *comm)
{
    return collective_new(comm, COMMAND_EXCHANGE, 0, 0);
}

static bool is_root(const comm_t *comm, int root)
{
    return comm->is_inter ? root == SIM_ROOT : root == comm->rank;
}

static bool is_self(const comm_t *comm, int rank)
{
    return !comm->is_inter && rank == comm->rank;
}

/* collective_give or collective_take. */
typedef void adder_t(collective_t *collective, int peer, items_t items);

/* As in MPICH, an empty piece is no message. */
static void add_message(collective_t *collective, adder_t *add, int peer, items_t items)
{
    if (items.bytes > 0)
        add(collective, peer, items);
}

/* Each rank begins with a different partner, so that none gets all the first messages. */
static int partner_at(const comm_t *comm, int step)
{
    return (comm->rank + step) % comm->remote->size;
}

static void add_for_others(collective_t *collective, const comm_t *comm, adder_t *add, const spread_t *spread)
{
    for (int step = 0; step < comm->remote->size; step++) {
        int rank = partner_at(comm, step);
        if (!is_self(comm, rank))
            add_message(collective, add, comm->remote_start + rank, spread_piece(spread, rank));
    }
}

static void give_to_remote_group(collective_t *collective, const comm_t *comm, items_t items)
{
    for (int step = 0; step < comm->remote->size; step++)
        add_message(collective, collective_give, comm->remote_start + partner_at(comm, step), items);
}

static int bcast(spread_t buffer, int root, comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(collective_check_root(comm, root, &root));
    if (root == SIM_PROC_NULL)
        return collective_launch(new_exchange(comm), form);
    TRY(spread_check(&buffer, 1));
    items_t items = spread_piece(&buffer, 0);
    collective_t *collective =
        comm->is_inter ? new_exchange(comm) : collective_new(comm, COMMAND_BCAST, root, items.bytes);
    if (root == SIM_ROOT)
        give_to_remote_group(collective, comm, items);
    else
        add_message(collective, is_root(comm, root) ? collective_give : collective_take, root, items);
    return collective_launch(collective, form);
}

/* A gather or a scatter by direct messages. `own` is not used if `in_place`. */
static collective_t *rooted_exchange(comm_t *comm, bool gathers, const spread_t *own, bool in_place,
                                     const spread_t *all, int root)
{
    collective_t *collective = new_exchange(comm);
    if (!is_root(comm, root)) {
        add_message(collective, gathers ? collective_give : collective_take, root, spread_piece(own, 0));
        return collective;
    }
    add_for_others(collective, comm, gathers ? collective_take : collective_give, all);
    if (!in_place && gathers)
        collective_keep(collective, spread_piece(own, 0), spread_piece(all, root));
    else if (!in_place)
        collective_keep(collective, spread_piece(all, root), spread_piece(own, 0));
    return collective;
}

static int check_same_size(items_t sent, items_t received)
{
    if (sent.bytes == received.bytes)
        return SIM_SUCCESS;
    return fail(SIM_ERR_TRUNCATE, "a piece is sent as %ld bytes and received as %ld", sent.bytes, received.bytes);
}

static int check_apart(items_t one, items_t other)
{
    if (one.bytes > 0 && one.base == other.base && one.type == other.type && one.count == other.count)
        return fail(SIM_ERR_BUFFER, "the two buffers are the same: use MPI_IN_PLACE");
    return SIM_SUCCESS;
}

/* A gather or a scatter, between each rank's `own` buffer and the root's buffer for `all`. */
static int rooted(command_kind_t kind, spread_t own, spread_t all, int root, comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    TRY(collective_check_root(comm, root, &root));
    if (root == SIM_PROC_NULL)
        return collective_launch(new_exchange(comm), form);
    bool gathers = kind == COMMAND_GATHER, at_root = is_root(comm, root);
    bool in_place = at_root && (comm->is_inter || own.buffer == SIM_IN_PLACE);
    if (!in_place)
        TRY(spread_check(&own, 1));
    if (at_root)
        TRY(spread_check(&all, comm->remote->size));
    if (at_root && !in_place)
        TRY(check_apart(spread_piece(&own, 0), spread_piece(&all, root)));
    if (comm->is_inter || all.varies)
        return collective_launch(rooted_exchange(comm, gathers, &own, in_place, &all, root), form);

    items_t piece = in_place ? spread_piece(&all, root) : spread_piece(&own, 0);
    if (at_root)
        TRY(gathers ? check_same_size(piece, spread_piece(&all, 0)) : check_same_size(spread_piece(&all, 0), piece));
    collective_t *collective = collective_new(comm, kind, root, piece.bytes);
    if (gathers || !in_place)
        (gathers ? collective_give : collective_take)(collective, root, piece);
    if (at_root)
        (gathers ? collective_take : collective_give)(collective, root, spread_whole(&all, comm->size));
    return collective_launch(collective, form);
}

static int allgather(spread_t send, spread_t receive, comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    bool in_place = send.buffer == SIM_IN_PLACE && !comm->is_inter;
    if (!in_place)
        TRY(spread_check(&send, 1));
    TRY(spread_check(&receive, comm->remote->size));
    items_t own = in_place ? spread_piece(&receive, comm->rank) : spread_piece(&send, 0);
    if (comm->is_inter) {
        collective_t *collective = new_exchange(comm);
        give_to_remote_group(collective, comm, own);
        add_for_others(collective, comm, collective_take, &receive);
        return collective_launch(collective, form);
    }

    if (!in_place)
        TRY(check_apart(own, spread_piece(&receive, comm->rank)));
    TRY(check_same_size(own, spread_piece(&receive, comm->rank)));
    collective_t *collective = collective_new(comm, COMMAND_ALLGATHER, 0, own.bytes);
    collective_give(collective, 0, own);
    if (receive.varies) {
        collective_list_sizes(collective, receive.counts, spread_piece(&receive, 0).type);
        for (int rank = 0; rank < comm->size; rank++)
            collective_take(collective, rank, spread_piece(&receive, rank));
    } else {
        collective_take(collective, 0, spread_whole(&receive, comm->size));
    }
    return collective_launch(collective, form);
}

static int alltoall(spread_t send, spread_t receive, comm_handle_t handle, form_t form)
{
    comm_t *comm;
    TRY(comm_get(handle, &comm));
    bool in_place = send.buffer == SIM_IN_PLACE && !comm->is_inter;
    if (in_place)
        send = receive;
    TRY(spread_check(&send, comm->remote->size));
    TRY(spread_check(&receive, comm->remote->size));
    if (comm->is_inter || receive.varies) {
        collective_t *collective = new_exchange(comm);
        add_for_others(collective, comm, collective_give, &send);
        add_for_others(collective, comm, collective_take, &receive);
        if (!comm->is_inter && !in_place)
            collective_keep(collective, spread_piece(&send, comm->rank), spread_piece(&receive, comm->rank));
        return collective_launch(collective, form);
    }

    items_t piece = spread_piece(&send, 0);
    if (!in_place)
        TRY(check_apart(piece, spread_piece(&receive, 0)));
    TRY(check_same_size(piece, spread_piece(&receive, 0)));
    collective_t *collective = collective_new(comm, COMMAND_ALLTOALL, 0, piece.bytes);
    collective_give(collective, 0, spread_whole(&send, comm->size));
    collective_take(collective, 0, spread_whole(&receive, comm->size));
    return collective_launch(collective, form);
}

COLLECTIVE(Barrier, Ibarrier, , (comm_handle_t comm), barrier, comm)
COLLECTIVE(Bcast, Ibcast, , (ONE_COUNT(data), int root, comm_handle_t comm), bcast, ONE_COUNT_OF(data), root, comm)
COLLECTIVE(Gather, Igather, , (const ONE_COUNT(send), ONE_COUNT(recv), int root, comm_handle_t comm), rooted,
           COMMAND_GATHER, ONE_COUNT_OF(send), ONE_COUNT_OF(recv), root, comm)
COLLECTIVE(Scatter, Iscatter, , (const ONE_COUNT(send), ONE_COUNT(recv), int root, comm_handle_t comm), rooted,
           COMMAND_SCATTER, ONE_COUNT_OF(recv), ONE_COUNT_OF(send), root, comm)
COLLECTIVE(Allgather, Iallgather, , (const ONE_COUNT(send), ONE_COUNT(recv), comm_handle_t comm), allgather,
           ONE_COUNT_OF(send), ONE_COUNT_OF(recv), comm)
COLLECTIVE(Alltoall, Ialltoall, , (const ONE_COUNT(send), ONE_COUNT(recv), comm_handle_t comm), alltoall,
           ONE_COUNT_OF(send), ONE_COUNT_OF(recv), comm)

/* Those that take arrays, for one width of integer. */
#define VARYING_COLLECTIVES(suffix, count_t, displacement_t) \
    COLLECTIVE(Gatherv, Igatherv, suffix, \
               (const void *sendbuf, count_t sendcount, type_handle_t sendtype, COUNTS(recv, count_t, displacement_t), \
                int root, comm_handle_t comm), \
               rooted, COMMAND_GATHER, ONE_COUNT_OF(send), COUNTS_OF(recv), root, comm) \
    COLLECTIVE(Scatterv, Iscatterv, suffix, \
               (const COUNTS(send, count_t, displacement_t), void *recvbuf, count_t recvcount, type_handle_t recvtype, \
                int root, comm_handle_t comm), \
               rooted, COMMAND_SCATTER, ONE_COUNT_OF(recv), COUNTS_OF(send), root, comm) \
    COLLECTIVE(Allgatherv, Iallgatherv, suffix, \
               (const void *sendbuf, count_t sendcount, type_handle_t sendtype, COUNTS(recv, count_t, displacement_t), \
                comm_handle_t comm), \
               allgather, ONE_COUNT_OF(send), COUNTS_OF(recv), comm) \
    COLLECTIVE( \
        Alltoallv, Ialltoallv, suffix, \
        (const COUNTS(send, count_t, displacement_t), COUNTS(recv, count_t, displacement_t), comm_handle_t comm), \
        alltoall, COUNTS_OF(send), COUNTS_OF(recv), comm) \
    COLLECTIVE(Alltoallw, Ialltoallw, suffix, \
               (const TYPES(send, count_t, displacement_t), TYPES(recv, count_t, displacement_t), comm_handle_t comm), \
               alltoall, TYPES_OF(send), TYPES_OF(recv), comm)

VARYING_COLLECTIVES(, int, int)
VARYING_COLLECTIVES(_c, int64_t, int64_t)
