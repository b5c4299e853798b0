/* Properties of the schedule of every collective algorithm, on every number of ranks up to 64. */
#include "engine/schedule.h"

#include "unit.h"

enum { MOST_RANKS = 64 };

typedef uint64_t rank_bits_t;

typedef struct {
    rank_bits_t heard; /* the ranks whose data it can hold */
    int64_t bytes;
} sent_t;

typedef struct {
    schedule_t schedule;
    round_t round;
    bool receiving, done;
    rank_bits_t heard, arriving; /* the latter in rounds that later ones do not wait for */
    int64_t sent, received, reduced;
    GQueue inbox[MOST_RANKS]; /* of sent_t, by sender */
} member_t;

static const struct {
    command_kind_t kind;
    int64_t bytes;
    const char *key, *choice;
    bool uneven; /* each rank has a size of its own */
} algorithms[] = {
    {COMMAND_BARRIER, 0, "collective.barrier", "dissemination", false},
    {COMMAND_BARRIER, 0, "collective.barrier", "doubling", false},
    {COMMAND_BARRIER, 0, "collective.barrier", "tree", false},
    {COMMAND_BARRIER, 0, "collective.barrier", "linear", false},
    {COMMAND_BCAST, 1000, "collective.bcast", "binomial", false},
    {COMMAND_BCAST, 1000, "collective.bcast", "linear", false},
    {COMMAND_BCAST, 1000, "collective.bcast", "scatter-allgather", false},
    {COMMAND_BCAST, 1000000, "collective.bcast", "scatter-allgather", false},
    {COMMAND_ALLREDUCE, 1000, "collective.allreduce", "doubling", false},
    {COMMAND_ALLREDUCE, 1000, "collective.allreduce", "rabenseifner", false},
    {COMMAND_ALLREDUCE, 1000, "collective.allreduce", "ring", false},
    {COMMAND_ALLREDUCE, 1000, "collective.allreduce", "reduce-bcast", false},
    {.kind = COMMAND_REDUCE, .bytes = 8},
    {.kind = COMMAND_REDUCE, .bytes = 1000000},
    {.kind = COMMAND_SCAN, .bytes = 8},
    {.kind = COMMAND_EXSCAN, .bytes = 8},
    {.kind = COMMAND_GATHER, .bytes = 8},
    {.kind = COMMAND_SCATTER, .bytes = 8},
    {.kind = COMMAND_ALLTOALL, .bytes = 8},
    {.kind = COMMAND_ALLTOALL, .bytes = 1000},
    {.kind = COMMAND_ALLTOALL, .bytes = 1000000},
    {.kind = COMMAND_ALLGATHER, .bytes = 8},
    {.kind = COMMAND_ALLGATHER, .bytes = 8, .uneven = true},
    {.kind = COMMAND_ALLGATHER, .bytes = 1000000, .uneven = true},
    {.kind = COMMAND_REDUCE_SCATTER, .bytes = 8},
    {.kind = COMMAND_REDUCE_SCATTER, .bytes = 8, .uneven = true},
    {.kind = COMMAND_REDUCE_SCATTER, .bytes = 1000000, .uneven = true},
};

static member_t members[MOST_RANKS];
static int64_t counts[MOST_RANKS];

static rank_bits_t ranks_below(int count)
{
    return count == MOST_RANKS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Check notes each assertion that holds in a file, which is too slow for these loops. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("not %s, for rank %d of %d", #condition, rank, size))

/* Starts or ends one round. Returns false if the rank must wait, or is done. */
static bool advance(int rank, int size)
{
    member_t *own = &members[rank];
    round_t *round = &own->round;
    if (!own->receiving) {
        if (own->done || (own->done = !schedule_next(&own->schedule, round)))
            return false;
        require(round->send_to >= NOBODY && round->send_to < size && round->send_to != rank);
        require(round->receive_from >= NOBODY && round->receive_from < size);
        if (round->send_to != NOBODY) {
            g_queue_push_tail(&members[round->send_to].inbox[rank],
                              g_memdup2(&(sent_t){own->heard, round->send_bytes}, sizeof(sent_t)));
            own->sent += round->send_bytes;
        }
        return own->receiving = true;
    }
    if (round->receive_from != NOBODY) {
        g_autofree sent_t *message = g_queue_pop_head(&own->inbox[round->receive_from]);
        if (!message)
            return false;
        own->arriving |= message->heard;
        own->received += message->bytes;
        own->reduced += round->reduces ? message->bytes : 0;
    }
    own->heard |= round->overlaps ? 0 : own->arriving;
    own->receiving = false;
    return true;
}

/* Returns the root. */
static int play(int algorithm, int size)
{
    profile_t profile;
    profile_init(&profile);
    if (algorithms[algorithm].key)
        ck_assert(profile_set(&profile, algorithms[algorithm].key, algorithms[algorithm].choice, NULL));
    command_kind_t kind = algorithms[algorithm].kind;
    bool uneven = algorithms[algorithm].uneven;
    int root = command_has_root(kind) ? size * 2 / 3 : 0;
    for (int rank = 0; rank < size; rank++)
        counts[rank] = algorithms[algorithm].bytes * (uneven ? (rank * 7 + 1) % 5 : 1);
    for (int rank = 0; rank < size; rank++)
        members[rank] = (member_t){.schedule = schedule_make(&profile, kind, rank, size, root,
                                                             algorithms[algorithm].bytes, uneven ? counts : NULL),
                                   .heard = UINT64_C(1) << rank};
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < size; rank++)
            while (advance(rank, size))
                moved = true;
    }
    return root;
}

static void check_pairing(int rank, int size)
{
    require(members[rank].done);
    for (int sender = 0; sender < size; sender++)
        require(g_queue_is_empty(&members[rank].inbox[sender]));
}

static void check_reach(command_kind_t kind, int rank, int size, int root)
{
    rank_bits_t heard = members[rank].heard | members[rank].arriving;
    if (kind == COMMAND_BCAST || kind == COMMAND_SCATTER)
        require(heard >> root & 1);
    else if (kind == COMMAND_SCAN || kind == COMMAND_EXSCAN)
        require(heard == ranks_below(rank + 1));
    else if (rank == root || !command_has_root(kind))
        require(heard == ranks_below(size));
}

static void check_volume(command_kind_t kind, int rank, int size, int root)
{
    const member_t *own = &members[rank];
    int64_t others = -counts[rank], reduced = 0;
    for (int i = 0; i < size; i++) {
        others += counts[i];
        reduced += members[i].reduced;
    }
    if (kind == COMMAND_ALLGATHER || (kind == COMMAND_GATHER && rank == root))
        require(own->received == others);
    if (kind == COMMAND_REDUCE_SCATTER || (kind == COMMAND_SCATTER && rank == root))
        require(own->sent == others);
    if (kind == COMMAND_ALLTOALL)
        require(own->sent >= others && own->received >= others);
    if ((kind == COMMAND_BCAST || kind == COMMAND_SCATTER) && rank != root)
        require(own->received >= counts[rank]);
    /* Combining P operands takes P - 1 steps, wherever they are made. */
    require(command_reduces(kind) ? reduced >= (size - 1) * counts[rank] : reduced == 0);
}

START_TEST(each_send_of_a_collective_has_its_receive_and_all_data_reaches_its_ranks)
{
    for (int size = 1; size <= MOST_RANKS; size++) {
        int root = play(_i, size);
        for (int rank = 0; rank < size; rank++) {
            check_pairing(rank, size);
            check_reach(algorithms[_i].kind, rank, size, root);
            check_volume(algorithms[_i].kind, rank, size, root);
        }
    }
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("schedules");
    tcase_add_loop_test(cases, each_send_of_a_collective_has_its_receive_and_all_data_reaches_its_ranks, 0,
                        G_N_ELEMENTS(algorithms));
    return unit_run("schedules", cases);
}
