#include "report/history.h"
#include "report/peers.h"

#include "unit.h"

#include <zlib.h>

/* Rank 7 gets every tenth transfer from rank 3. The others are spread over far more pairs than there is room for. */
START_TEST(a_busy_pair_outlasts_the_forgetting_of_light_ones)
{
    const int ranks = 1000, transfers = 100000;
    peers_t *peers = peers_new(ranks, 256);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < transfers; i++) {
        bool is_busy = i % 10 == 0;
        peers_note(peers, is_busy ? 3 : g_rand_int_range(random, 8, ranks),
                   is_busy ? 7 : g_rand_int_range(random, 8, ranks), 8);
    }
    ck_assert(!peers_finish(peers));
    const peer_list_t *origins = peers_of(peers, 7, PEERS_ORIGINS);
    ck_assert_int_eq(origins->peer_count, 1);
    ck_assert_int_eq(peers_end(origins->peers[0], PEERS_ORIGINS), 3);
    ck_assert_int_eq(origins->peers[0]->count, transfers / 10);
    uint64_t sent = 0;
    for (int rank = 0; rank < ranks; rank++)
        sent += peers_of(peers, rank, PEERS_TARGETS)->count;
    ck_assert_int_eq(sent, transfers);
    peers_free(peers);
}
END_TEST

/* Random calls of up to 2 us, which do not compress. In the middle, each rank waits 7,777 us once. */
static json_t *pack_random_calls(int ranks, int calls, size_t most_bytes)
{
    history_t *history = history_new(ranks, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    order_t put = {.command = {.kind = COMMAND_PUT, .bytes = 8}};
    for (int rank = 0; rank < ranks; rank++) {
        simtime_t clock = 0;
        for (int i = 0; i < calls; i++) {
            record_t record = {rank, &put, .computed = g_rand_int_range(random, 0, 1000000),
                               .peer = g_rand_int_range(random, 0, ranks), .slow_rank = NO_RANK};
            record.waited = i == calls / 2 ? 7777 * SIMTIME_US : g_rand_int_range(random, 1, 1000000);
            record.waits[WAIT_PROGRESS] = record.waited;
            record.began = clock + record.computed;
            record.ended = clock = record.began + record.waited;
            history_add(history, &record, &(site_t){0});
        }
    }
    json_t *packed = history_finish(history, most_bytes);
    history_free(history);
    return packed;
}

/* How often the chunk has the amount 7777e6 ps, as history.js describes it. */
static int count_long_waits(const char *chunk)
{
    const unsigned code = 7777 * 32 + 6;
    const guchar wanted[] = {code % 128 + 128, code / 128 % 128 + 128, code / 128 / 128};
    gsize size;
    g_autofree guchar *deflated = g_base64_decode(chunk, &size), *bytes = g_malloc(1 << 20);
    uLongf length = 1 << 20;
    ck_assert_int_eq(uncompress(bytes, &length, deflated, size), Z_OK);
    int count = 0;
    for (size_t at = 0; at + sizeof wanted <= length; at++)
        count += memcmp(bytes + at, wanted, sizeof wanted) == 0;
    return count;
}

static const struct {
    int ranks, calls;
    size_t most_bytes;
} sizes[] = {{2, 20000, 1000000}, {64, 2000, 40000}, {8192, 20, 800000}};

START_TEST(a_history_keeps_within_its_bytes_and_keeps_each_ranks_long_wait)
{
    json_t *packed = pack_random_calls(sizes[_i].ranks, sizes[_i].calls, sizes[_i].most_bytes), *chunk;
    size_t index, bytes = 0;
    int long_waits = 0;
    json_array_foreach(json_object_get(packed, "chunks"), index, chunk)
    {
        bytes += json_string_length(chunk);
        long_waits += count_long_waits(json_string_value(chunk));
    }
    ck_assert_int_le(bytes, sizes[_i].most_bytes);
    ck_assert_int_ge(long_waits, sizes[_i].ranks);
    json_decref(packed);
}
END_TEST

START_TEST(ranks_that_cannot_fit_are_left_out)
{
    json_t *packed = pack_random_calls(1, 10, 4);
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(packed, "chunks"), 0)), "");
    json_decref(packed);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("history");
    tcase_add_test(cases, a_busy_pair_outlasts_the_forgetting_of_light_ones);
    tcase_add_loop_test(cases, a_history_keeps_within_its_bytes_and_keeps_each_ranks_long_wait, 0, G_N_ELEMENTS(sizes));
    tcase_add_test(cases, ranks_that_cannot_fit_are_left_out);
    return unit_run("history", cases);
}
