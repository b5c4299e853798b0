/* Checks the results of collectives, in their blocking, non-blocking and persistent forms.
 * Usage: collectives TOPIC, on up to MAX_RANKS ranks. */
#include "topics.h"

enum { MAX_RANKS = 16, WIDTH = 3, UNTOUCHED = -1 };
enum { BLOCKING, NONBLOCKING, PERSISTENT, FORM_COUNT };

/* Runs a collective in the current form. */
#define CALL(blocking, nonblocking, ...) \
    finish(form == BLOCKING      ? MPI_##blocking(__VA_ARGS__) \
           : form == NONBLOCKING ? MPI_##nonblocking(__VA_ARGS__, &request) \
                                 : MPI_##blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request))

static int form;
static MPI_Request request;

/* The communicator under test. `peers` are those whom it addresses: its ranks, or its remote group. */
static MPI_Comm comm;
static int own, peers, is_inter;

/* A row is a piece of up to WIDTH ints. `spaced` takes every other int, so received rows are twice as long. */
static int sent[MAX_RANKS][WIDTH], received[MAX_RANKS][2 * WIDTH];
static int counts[MAX_RANKS], starts[MAX_RANKS];
static MPI_Datatype spaced;

static void finish(int error)
{
    EXPECT(error == MPI_SUCCESS);
    if (form == PERSISTENT)
        MPI_Start(&request);
    if (form != BLOCKING)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&request);
}

static int value(int from, int row, int column)
{
    return 1000 * from + 10 * row + column;
}

static void reset(void)
{
    memset(received, UNTOUCHED, sizeof received);
    for (int row = 0; row < MAX_RANKS; row++) {
        counts[row] = row % (WIDTH + 1);
        starts[row] = row * WIDTH;
        for (int column = 0; column < WIDTH; column++)
            sent[row][column] = value(own, row, column);
    }
}

/* That row of `received` has, spaced, the first `count` ints of a row that `from` sent, and nothing else. */
static void expect_row(int row, int from, int sent_row, int count)
{
    for (int i = 0; i < 2 * WIDTH; i++)
        EXPECT(received[row][i] == (i % 2 == 0 && i / 2 < count ? value(from, sent_row, i / 2) : UNTOUCHED));
}

/* `root` is the argument; `is_root` and `is_leaf` say whether this rank has each role. */
static void rooted(int root, int is_root, int is_leaf)
{
    reset();
    CALL(Bcast, Ibcast, is_root ? (void *)sent : received, WIDTH, is_root ? MPI_INT : spaced, root, comm);
    expect_row(0, root, 0, is_leaf && !is_root ? WIDTH : 0);
    reset();
    CALL(Gather, Igather, sent, WIDTH, MPI_INT, received, WIDTH, spaced, root, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, 0, is_root ? WIDTH : 0);
    reset();
    CALL(Gatherv, Igatherv, sent, counts[own], MPI_INT, received, counts, starts, spaced, root, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, 0, is_root ? counts[peer] : 0);
    reset();
    CALL(Scatter, Iscatter, sent, WIDTH, MPI_INT, received, WIDTH, spaced, root, comm);
    expect_row(0, root, own, is_leaf ? WIDTH : 0);
    reset();
    CALL(Scatterv, Iscatterv, sent, counts, starts, MPI_INT, received, counts[own], spaced, root, comm);
    expect_row(0, root, own, is_leaf ? counts[own] : 0);
    reset();
    CALL(Reduce, Ireduce, sent, received, WIDTH, MPI_INT, MPI_MAX, root, comm);
    EXPECT(received[0][2] == (is_root ? value(peers - 1, 0, 2) : UNTOUCHED));
}

static void all_to_all(void)
{
    reset();
    CALL(Barrier, Ibarrier, comm);
    CALL(Allgather, Iallgather, sent, WIDTH, MPI_INT, received, WIDTH, spaced, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, 0, WIDTH);
    reset();
    CALL(Allgatherv, Iallgatherv, sent, counts[own], MPI_INT, received, counts, starts, spaced, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, 0, counts[peer]);
    reset();
    CALL(Alltoall, Ialltoall, sent, WIDTH, MPI_INT, received, WIDTH, spaced, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, own, WIDTH);

    int pair_counts[MAX_RANKS], sent_at[MAX_RANKS], received_at[MAX_RANKS];
    MPI_Datatype sent_as[MAX_RANKS], received_as[MAX_RANKS];
    for (int peer = 0; peer < peers; peer++) {
        pair_counts[peer] = (own + peer) % (WIDTH + 1);
        sent_at[peer] = peer * (int)sizeof *sent;
        received_at[peer] = peer * (int)sizeof *received;
        sent_as[peer] = MPI_INT;
        received_as[peer] = spaced;
    }
    reset();
    CALL(Alltoallv, Ialltoallv, sent, pair_counts, starts, MPI_INT, received, pair_counts, starts, spaced, comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, own, pair_counts[peer]);
    reset();
    CALL(Alltoallw, Ialltoallw, sent, pair_counts, sent_at, sent_as, received, pair_counts, received_at, received_as,
         comm);
    for (int peer = 0; peer < peers; peer++)
        expect_row(peer, peer, own, pair_counts[peer]);
}

/* The sum over ranks 0 to count - 1 of one of the ints that they send. */
static int sum(int count, int index)
{
    return 1000 * count * (count - 1) / 2 + count * value(0, index / WIDTH, index % WIDTH);
}

static void reductions(void)
{
    reset();
    CALL(Allreduce, Iallreduce, sent, received, WIDTH, MPI_INT, MPI_SUM, comm);
    EXPECT(received[0][2] == sum(peers, 2) && received[0][3] == UNTOUCHED);

    /* Both groups of an inter-communicator must give the same number of items. */
    int members, share = is_inter ? peers : 2;
    MPI_Comm_size(comm, &members);
    reset();
    CALL(Reduce_scatter_block, Ireduce_scatter_block, sent, received, share, MPI_INT, MPI_SUM, comm);
    EXPECT(received[0][0] == sum(peers, own * share) && received[0][share] == UNTOUCHED);
    if (is_inter)
        return;

    int before = 0;
    for (int peer = 0; peer < own; peer++)
        before += counts[peer];
    reset();
    CALL(Reduce_scatter, Ireduce_scatter, sent, received, counts, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i <= WIDTH; i++)
        EXPECT(received[0][i] == (i < counts[own] ? sum(members, before + i) : UNTOUCHED));
    CALL(Scan, Iscan, sent, received, 2, MPI_INT, MPI_SUM, comm);
    EXPECT(received[0][1] == sum(own + 1, 1));
    CALL(Exscan, Iexscan, sent, received, 2, MPI_INT, MPI_SUM, comm);
    EXPECT(own == 0 || received[0][1] == sum(own, 1));
}

static void use(MPI_Comm chosen)
{
    comm = chosen;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
}

static void intra(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    use(reversed);
    for (form = 0; form < FORM_COUNT; form++) {
        rooted(0, own == 0, 1);
        rooted(peers / 2, own == peers / 2, 1);
        all_to_all();
        reductions();
    }
}

/* Between every third rank and the others. */
static void inter(void)
{
    MPI_Comm local, both;
    int side = rank % 3 != 0;
    MPI_Comm_split(WORLD, side, rank, &local);
    MPI_Intercomm_create(local, 0, WORLD, !side, 9, &both);
    use(both);
    for (form = 0; form < FORM_COUNT; form++) {
        for (int root_side = 0; root_side < 2; root_side++) {
            if (side == root_side)
                rooted(own == 1 ? MPI_ROOT : MPI_PROC_NULL, own == 1, 0);
            else
                rooted(1, 0, 1);
        }
        all_to_all();
        reductions();
    }
}

static void in_place(void)
{
    use(WORLD);
    for (form = 0; form < FORM_COUNT; form++) {
        reset();
        CALL(Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sent, WIDTH, MPI_INT, comm);
        EXPECT(sent[next][1] == value(next, own, 1));
        reset();
        CALL(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sent, WIDTH, MPI_INT, comm);
        EXPECT(sent[next][1] == value(next, next, 1));
        reset();
        CALL(Gather, Igather, own ? sent[own] : MPI_IN_PLACE, WIDTH, MPI_INT, sent, WIDTH, MPI_INT, 0, comm);
        EXPECT(own > 0 || (sent[0][1] == value(0, 0, 1) && sent[next][1] == value(next, next, 1)));
        reset();
        CALL(Scatter, Iscatter, sent, WIDTH, MPI_INT, own ? sent : MPI_IN_PLACE, WIDTH, MPI_INT, 0, comm);
        EXPECT(sent[0][1] == value(0, own, 1));
        reset();
        CALL(Allreduce, Iallreduce, MPI_IN_PLACE, sent, WIDTH, MPI_INT, MPI_SUM, comm);
        EXPECT(sent[0][1] == sum(size, 1));
        reset();
        CALL(Reduce_scatter_block, Ireduce_scatter_block, MPI_IN_PLACE, sent, WIDTH, MPI_INT, MPI_SUM, comm);
        EXPECT(sent[0][1] == sum(size, own * WIDTH + 1));
    }
}

/* Every rank gives `operand`. */
#define EXPECT_REDUCTION(type, datatype, op, operand, expected) \
    do { \
        type result; \
        MPI_Allreduce(&(type){operand}, &result, 1, datatype, op, WORLD); \
        EXPECT(result == (expected)); \
    } while (0)

/* On 7 ranks. */
static void operations(void)
{
    EXPECT_REDUCTION(signed char, MPI_SIGNED_CHAR, MPI_MIN, 2 - rank, -4);
    EXPECT_REDUCTION(unsigned, MPI_UNSIGNED, MPI_MAX, 2 - rank, -1U);
    EXPECT_REDUCTION(long, MPI_LONG, MPI_PROD, rank + 1, 5040);
    EXPECT_REDUCTION(long double, MPI_LONG_DOUBLE, MPI_SUM, 0.5, 3.5);
    EXPECT_REDUCTION(unsigned char, MPI_BYTE, MPI_BOR, 1 << rank, 127);
    EXPECT_REDUCTION(short, MPI_SHORT, MPI_BAND, ~(1 << rank), ~127);
    EXPECT_REDUCTION(short, MPI_SHORT, MPI_BXOR, rank, 7);
    EXPECT_REDUCTION(int, MPI_INT, MPI_LAND, rank + 1, 1);
    EXPECT_REDUCTION(_Bool, MPI_C_BOOL, MPI_LOR, rank == 3, 1);
    EXPECT_REDUCTION(double, MPI_DOUBLE, MPI_LXOR, rank < 3 ? 0.5 : 0, 1);
    struct {
        double value;
        int index;
    } pairs[2] = {{rank % 3, rank}, {-(rank % 3), rank}};
    MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    EXPECT(pairs[0].value == 2 && pairs[0].index == 2 && pairs[1].value == 0 && pairs[1].index == 0);
}

typedef struct {
    int first, gap, last;
} run_t;

/* Joins runs of ranks, which works only in rank order. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void join_runs(void *in, void *inout, int *count, MPI_Datatype *type)
{
    const run_t *earlier = in;
    run_t *later = inout;
    EXPECT(*count == 1 && *type != MPI_INT && earlier->last + 1 == later->first);
    later->first = earlier->first;
}

static void user_operation(void)
{
    MPI_Datatype ends;
    MPI_Op op;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(join_runs, 0, &op);
    for (form = 0; form < FORM_COUNT; form++) {
        run_t one = {rank, 0, rank}, all = {0, UNTOUCHED, 0}, so_far = all, at_root = all;
        CALL(Allreduce, Iallreduce, &one, &all, 1, ends, op, WORLD);
        CALL(Scan, Iscan, &one, &so_far, 1, ends, op, WORLD);
        CALL(Reduce, Ireduce, &one, &at_root, 1, ends, op, size - 1, WORLD);
        EXPECT(all.first == 0 && all.gap == UNTOUCHED && all.last == size - 1);
        EXPECT(so_far.first == 0 && so_far.last == rank && at_root.last == (rank == size - 1 ? rank : 0));
    }
}

/* On a periodic dimension of one or two ranks, both neighbours are the same rank. */
static void neighbors(void)
{
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &grid);
    use(grid);
    for (form = 0; form < FORM_COUNT; form++) {
        reset();
        CALL(Neighbor_alltoall, Ineighbor_alltoall, sent, WIDTH, MPI_INT, received, WIDTH, spaced, comm);
        expect_row(0, previous, 1, WIDTH);
        expect_row(1, next, 0, WIDTH);
        expect_row(2, MPI_PROC_NULL, 0, 0);
        reset();
        CALL(Neighbor_allgatherv, Ineighbor_allgatherv, sent, 2, MPI_INT, received, ((int[]){2, 2, 2, 2}), starts,
             spaced, comm);
        expect_row(0, previous, 0, 2);
        expect_row(1, next, 0, 2);
    }
}

/* Ranks start persistent collectives in different orders, again and again, among non-blocking ones. */
static void any_order(void)
{
    MPI_Request requests[3];
    int operand = 0, total, largest;
    MPI_Allreduce_init(&operand, &total, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Allreduce_init(&operand, &largest, 1, MPI_INT, MPI_MAX, WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 1; round <= 3; round++) {
        operand = round * rank;
        MPI_Start(&requests[rank % 2]);
        MPI_Ibarrier(WORLD, &requests[2]);
        MPI_Start(&requests[1 - rank % 2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        EXPECT(total == round * size * (size - 1) / 2 && largest == round * (size - 1));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void errors(void)
{
    EXPECT_ERROR(MPI_ERR_ROOT, MPI_Bcast(sent, 1, MPI_INT, size, WORLD));
    EXPECT_ERROR(MPI_ERR_OP, MPI_Allreduce(sent, received, 1, MPI_DOUBLE, MPI_BAND, WORLD));
    EXPECT_ERROR(MPI_ERR_OP, MPI_Allreduce(sent, received, 1, MPI_INT, MPI_REPLACE, WORLD));
    EXPECT_ERROR(MPI_ERR_BUFFER, MPI_Allreduce(sent, sent, 1, MPI_INT, MPI_SUM, WORLD));
    EXPECT_ERROR(MPI_ERR_BUFFER, MPI_Allgather(sent[rank], WIDTH, MPI_INT, sent, WIDTH, MPI_INT, WORLD));
    EXPECT_ERROR(MPI_ERR_COUNT, MPI_Alltoall(sent, -1, MPI_INT, received, 1, MPI_INT, WORLD));
    EXPECT_ERROR(MPI_ERR_TRUNCATE, MPI_Allgather(sent, 2, MPI_INT, received, 1, MPI_INT, WORLD));
    EXPECT_ERROR(MPI_ERR_TOPOLOGY, MPI_Neighbor_allgather(sent, 1, MPI_INT, received, 1, MPI_INT, WORLD));
}

static void wrong_root(void)
{
    MPI_Bcast(sent, 1, MPI_INT, rank, WORLD);
}

static void wrong_call(void)
{
    rank ? MPI_Barrier(WORLD) : MPI_Allreduce(sent, received, 1, MPI_INT, MPI_SUM, WORLD);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"intra", intra},           {"inter", inter},
                                     {"in-place", in_place},     {"user-operation", user_operation},
                                     {"neighbors", neighbors},   {"any-order", any_order},
                                     {"errors", errors},         {"operations", operations},
                                     {"wrong-root", wrong_root}, {"wrong-call", wrong_call}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
