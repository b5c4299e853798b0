/* Properties of the schedule of every collective algorithm, on up to 64 ranks in several placements. */
#include "engine/schedule.h"

#include "unit.h"

enum { MOST_RANKS = 64 };

typedef uint64_t rank_bits_t;

typedef struct {
    rank_bits_t heard; /* the ranks whose data it can hold */
    int64_t bytes;
} sent_t;

/* The sends and receives from one rank to another that have yet to meet. */
typedef struct {
    GQueue sends;    /* of sent_t */
    GQueue receives; /* of whether each reduces */
} channel_t;

typedef struct {
    schedule_cursor_t cursor;
    int pending;
    bool overlaps, done;
    rank_bits_t heard, arriving; /* the latter until it has waited for them */
    int64_t sent, received, reduced, copied;
    int64_t sent_to[MOST_RANKS];
} member_t;

typedef enum { ONE_EACH, ONE_HOST, BLOCKS_OF_FOUR, ROUND_ROBIN, SCATTERED, PLACEMENT_COUNT } placement_kind_t;

static const struct {
    command_kind_t kind;
    const char *key;
} collectives[] = {
    {COMMAND_BARRIER, "collective.barrier"},
    {COMMAND_BCAST, "collective.bcast"},
    {COMMAND_REDUCE, "collective.reduce"},
    {COMMAND_ALLREDUCE, "collective.allreduce"},
    {COMMAND_GATHER, "collective.gather"},
    {COMMAND_SCATTER, "collective.scatter"},
    {COMMAND_ALLGATHER, "collective.allgather"},
    {COMMAND_ALLTOALL, "collective.alltoall"},
    {COMMAND_REDUCE_SCATTER, "collective.reduce-scatter"},
    {COMMAND_SCAN, "collective.scan"},
    {COMMAND_EXSCAN, "collective.scan"},
};

static member_t members[MOST_RANKS];
static channel_t channels[MOST_RANKS][MOST_RANKS];
static int64_t counts[MOST_RANKS];

/* The case that is being played. */
static const char *rules;
static collective_call_t call;
static placement_kind_t placement;
static int size;

/* Check notes each assertion that holds in a file, which is too slow for these loops. */
#define require(condition) \
    ((condition) ? (void)0 \
                 : ck_abort_msg("not %s, for rank %d of %d in placement %d with %ld bytes under '%.60s'", #condition, \
                                rank, size, placement, call.bytes, rules))

static int machine_of(const void *unused G_GNUC_UNUSED, int rank)
{
    const int machines[] = {[ONE_EACH] = rank,
                            [ONE_HOST] = 7,
                            [BLOCKS_OF_FOUR] = 100 - rank / 4,
                            [ROUND_ROBIN] = rank % 3,
                            [SCATTERED] = (rank * rank + rank / 5) % 7};
    return machines[placement];
}

static rank_bits_t ranks_below(int count)
{
    return count == MOST_RANKS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* A send completes only when it meets its receive, as a rendezvous does. What is free of deadlock so is with any. */
static void meet(int sender, int receiver)
{
    channel_t *channel = &channels[sender][receiver];
    if (!channel->sends.length || !channel->receives.length)
        return;
    g_autofree sent_t *message = g_queue_pop_head(&channel->sends);
    members[receiver].arriving |= message->heard;
    members[receiver].received += message->bytes;
    members[receiver].reduced += g_queue_pop_head(&channel->receives) ? message->bytes : 0;
    members[receiver].pending--;
    members[sender].pending--;
}

/* Starts one round. Returns false if the rank must wait, or is done. */
static bool advance(const schedule_t *schedule, int rank)
{
    member_t *own = &members[rank];
    if (own->done || (own->pending && !own->overlaps))
        return false;
    own->heard |= own->overlaps ? 0 : own->arriving;
    round_t round;
    own->done = !schedule_next(schedule, &own->cursor, &round);
    if (own->done) {
        require(!own->overlaps);
        return false;
    }
    require(round.send_to >= NOBODY && round.send_to < size && round.send_to != rank);
    require(round.receive_from >= NOBODY && round.receive_from < size);
    own->overlaps = round.overlaps;
    own->copied += round.copy_bytes;
    own->reduced += round.combine_bytes;
    if (round.send_to != NOBODY) {
        require(round.send_bytes >= 0 && (!round.flags || machine_of(NULL, rank) == machine_of(NULL, round.send_to)));
        g_queue_push_tail(&channels[rank][round.send_to].sends,
                          g_memdup2(&(sent_t){own->heard, round.send_bytes}, sizeof(sent_t)));
        own->sent += round.send_bytes;
        own->sent_to[round.send_to] += round.send_bytes;
        own->pending++;
        /* Nobody passes on more of a broadcast than it has. */
        require(call.kind != COMMAND_BCAST || rank == call.root || own->sent_to[round.send_to] <= own->received);
        meet(rank, round.send_to);
    }
    if (round.receive_from != NOBODY) {
        g_queue_push_tail(&channels[round.receive_from][rank].receives, GINT_TO_POINTER(round.reduces));
        own->pending++;
        meet(round.receive_from, rank);
    }
    return true;
}

static void check_reach(int rank)
{
    rank_bits_t heard = members[rank].heard;
    if (call.kind == COMMAND_BCAST || call.kind == COMMAND_SCATTER)
        require(heard >> call.root & 1);
    else if (call.kind == COMMAND_SCAN || call.kind == COMMAND_EXSCAN)
        require((heard & ranks_below(rank + 1)) == ranks_below(rank + 1));
    else if (rank == call.root || !command_has_root(call.kind))
        require(heard == ranks_below(size));
}

static void check_volume(int rank)
{
    const member_t *own = &members[rank];
    command_kind_t kind = call.kind;
    int64_t others = -counts[rank], reduced = 0;
    for (int i = 0; i < size; i++) {
        others += counts[i];
        reduced += members[i].reduced;
    }
    /* Only a composition moves a block to a rank that has it. */
    bool composed = strchr(rules, ';') || strstr(rules, "gather-bcast");
    if (kind == COMMAND_ALLGATHER || (kind == COMMAND_GATHER && rank == call.root))
        require(composed ? own->received + own->copied >= others : own->received == others);
    if (kind == COMMAND_SCATTER && rank == call.root)
        require(own->sent == others);
    if (kind == COMMAND_REDUCE_SCATTER)
        require(g_str_equal(rules, "auto") ? own->sent == others : own->sent + own->copied >= others);
    if (kind == COMMAND_ALLTOALL)
        require(own->sent >= others && own->received >= others);
    if (((kind == COMMAND_BCAST || kind == COMMAND_SCATTER) && rank != call.root) ||
        (kind == COMMAND_ALLREDUCE && size > 1))
        require(own->received + own->copied >= counts[rank]);
    /* Combining P operands takes P - 1 steps, wherever they are made. */
    int64_t operand = kind == COMMAND_REDUCE_SCATTER ? others + counts[rank] : counts[rank];
    require(command_reduces(kind) ? reduced >= (size - 1) * operand : reduced == 0);
}

static void play(const profile_t *profile, command_kind_t kind, int64_t bytes, bool uneven)
{
    for (int rank = 0; rank < size; rank++)
        counts[rank] = bytes * (uneven ? (rank * 7 + 1) % 5 : 1);
    call = (collective_call_t){kind, command_has_root(kind) ? size * 2 / 3 : 0, bytes, 8,
                               .counts = uneven ? counts : NULL};
    host_map_t *map = host_map_new(size, machine_of, NULL);
    schedule_t *schedule = schedule_new(profile, map, &call);
    for (int rank = 0; rank < size; rank++)
        members[rank] = (member_t){.cursor = schedule_start(schedule, rank), .heard = UINT64_C(1) << rank};
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < size; rank++)
            while (advance(schedule, rank))
                moved = true;
    }
    for (int rank = 0; rank < size; rank++) {
        require(members[rank].done && !members[rank].pending);
        check_reach(rank);
        check_volume(rank);
    }
    schedule_free(schedule);
    host_map_release(map);
}

static void play_sizes(const profile_t *profile, command_kind_t kind, int64_t bytes)
{
    play(profile, kind, kind == COMMAND_BARRIER ? 0 : bytes, false);
    if (kind == COMMAND_ALLGATHER || kind == COMMAND_REDUCE_SCATTER)
        play(profile, kind, bytes, true);
}

START_TEST(under_every_algorithm_each_send_has_its_receive_and_all_data_reaches_its_ranks)
{
    static const char *const options[] = {"", " segment=300", " radix=3", " radix=2 segment=500", " batch=3"};
    g_autofree char *listed = rules_words(collectives[_i].key);
    g_auto(GStrv) words = g_strsplit(listed, "|", 0);
    for (char **word = words; *word; word++) {
        for (size_t option = 0; option < G_N_ELEMENTS(options); option++) {
            profile_t profile;
            profile_init(&profile);
            g_autofree char *rule = g_strconcat(*word, options[option], NULL);
            bool accepted = profile_set(&profile, collectives[_i].key, rules = rule, NULL);
            ck_assert(accepted || option > 0);
            for (size = 1; accepted && size <= MOST_RANKS; size++) {
                for (placement = 0; placement < (g_str_equal(*word, "by-host") ? PLACEMENT_COUNT : 1); placement++) {
                    placement = g_str_equal(*word, "shared") ? ONE_HOST : placement;
                    play_sizes(&profile, collectives[_i].kind, 1000);
                    if (option == 0 && size % 7 == 1) {
                        play_sizes(&profile, collectives[_i].kind, 0);
                        play_sizes(&profile, collectives[_i].kind, 600000);
                    }
                }
            }
        }
    }
}
END_TEST

START_TEST(under_each_librarys_rules_each_send_has_its_receive_and_all_data_reaches_its_ranks)
{
    static const char *const parts[] = {"mpich-collectives", "openmpi-4.0-collectives", "openmpi-4.1-collectives"};
    static const int sizes[] = {1, 2, 3, 6, 8, 13, 22, 33, 64};
    g_autofree char *folder = g_build_filename(g_getenv("SOURCE_DIR"), "platforms/profiles/parts", NULL);
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        profile_t profile;
        profile_init(&profile);
        ck_assert(profile_load(&profile, parts[part], folder, NULL));
        g_autofree char *name = g_strconcat(parts[part], ";", NULL);
        rules = name;
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            size = sizes[i];
            for (placement = 0; placement < (part == 0 ? PLACEMENT_COUNT : 1); placement++)
                for (int64_t bytes = 8; bytes < (size < 10 ? 5000000 : 600000); bytes *= 9)
                    play_sizes(&profile, collectives[_i].kind, bytes);
        }
    }
}
END_TEST

START_TEST(a_host_map_lists_each_rank_once_under_its_host_with_the_lowest_first)
{
    placement = _i;
    for (size = 1; size <= MOST_RANKS; size++) {
        host_map_t *map = host_map_new(size, machine_of, NULL);
        for (int rank = 0; rank < size; rank++) {
            int host = map->host_of[rank], before = 0, sharers = 0;
            for (int other = 0; other < size; other++) {
                bool shares = machine_of(NULL, other) == machine_of(NULL, rank);
                require(shares == (map->host_of[other] == host));
                before += shares && other < rank;
                sharers += shares;
            }
            require(host_map_position(map, rank) == before && host_map_rank(map, host, before) == rank);
            require(host_map_population(map, host) == sharers);
        }
        host_map_release(map);
    }
}
END_TEST

static int count_rounds(const char *key, const char *value, collective_call_t counted)
{
    profile_t profile;
    profile_init(&profile);
    ck_assert(profile_set(&profile, key, value, NULL));
    host_map_t *map = host_map_new(size, machine_of, NULL);
    schedule_t *schedule = schedule_new(&profile, map, &counted);
    schedule_cursor_t cursor = schedule_start(schedule, 0);
    int rounds = 0;
    for (round_t round; schedule_next(schedule, &cursor, &round);)
        rounds += !round.own_bytes;
    schedule_free(schedule);
    host_map_release(map);
    return rounds;
}

START_TEST(a_huge_message_has_at_most_1024_segments)
{
    placement = ONE_EACH;
    size = 2;
    collective_call_t bcast = {.kind = COMMAND_BCAST, .bytes = INT64_C(1) << 50, .element_bytes = 1};
    ck_assert_int_eq(count_rounds("collective.bcast", "pipeline segment=1", bcast), 1024);
}
END_TEST

START_TEST(only_the_librarys_own_ring_of_over_512_ranks_is_cut_down)
{
    placement = ONE_EACH;
    size = 513;
    collective_call_t allgather = {.kind = COMMAND_ALLGATHER, .bytes = 4096, .element_bytes = 1};
    ck_assert_int_eq(count_rounds("collective.allgather", "ring", allgather), 512);
    allgather.of_library = true;
    /* Rank 0 has 10 children on the way up, starts the chain, and is a leaf of the tree from rank 512. */
    ck_assert_int_eq(count_rounds("collective.allgather", "ring", allgather), 10 + 1 + 1);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("schedules");
    tcase_add_loop_test(cases, under_every_algorithm_each_send_has_its_receive_and_all_data_reaches_its_ranks, 0,
                        G_N_ELEMENTS(collectives));
    tcase_add_loop_test(cases, under_each_librarys_rules_each_send_has_its_receive_and_all_data_reaches_its_ranks, 0,
                        G_N_ELEMENTS(collectives));
    tcase_add_loop_test(cases, a_host_map_lists_each_rank_once_under_its_host_with_the_lowest_first, 0,
                        PLACEMENT_COUNT);
    tcase_add_test(cases, a_huge_message_has_at_most_1024_segments);
    tcase_add_test(cases, only_the_librarys_own_ring_of_over_512_ranks_is_cut_down);
    return unit_run("schedules", cases);
}
