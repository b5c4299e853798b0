/* What makes the engine quick or small, each against the plain way. */
#include "engine/actor.h"
#include "engine/world.h"
#include "rma/rma.h"
#include "trace/replay/trace.h"

#include "files.h"
#include "unit.h"

enum { EVENTS = 20000 };

static struct {
    events_t *events;
    GRand *random;
    GSequence *pending; /* of times, in the order in which they must fire */
    simtime_t times[EVENTS];
    int scheduled, fired, delay_bits;
} queue;

static int compare_events(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const simtime_t *one = left, *other = right;
    return *one != *other ? (*one > *other) - (*one < *other) : (one > other) - (one < other);
}

static simtime_t first_pending(void)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue.pending);
    return g_sequence_iter_is_end(first) ? SIMTIME_NEVER : *(simtime_t *)g_sequence_get(first);
}

static void fire(void *argument);

/* A third have the time of an earlier event. */
static void schedule_one(void)
{
    int number = queue.scheduled++;
    double most = (double)(INT64_C(1) << g_rand_int_range(queue.random, 0, queue.delay_bits));
    simtime_t time = queue.events->now + (simtime_t)g_rand_double_range(queue.random, 0, most);
    int back = g_rand_int_range(queue.random, 1, 25);
    if (back <= MIN(number, 8))
        time = MAX(queue.events->now, queue.times[number - back]);
    queue.times[number] = time;
    g_sequence_insert_sorted(queue.pending, &queue.times[number], compare_events, NULL);
    events_schedule(queue.events, time, fire, &queue.times[number]);
}

static void fire(void *argument)
{
    GSequenceIter *first = g_sequence_get_begin_iter(queue.pending);
    if (argument != g_sequence_get(first) || queue.events->now != first_pending())
        ck_abort_msg("event %d is out of order", queue.fired);
    g_sequence_remove(first);
    queue.fired++;
    int count = g_sequence_is_empty(queue.pending) ? 1 : g_rand_int_range(queue.random, 0, 3);
    while (count-- > 0 && queue.scheduled < EVENTS)
        schedule_one();
    if (events_next_time(queue.events) != first_pending())
        ck_abort_msg("the next time is wrong after event %d", queue.fired);
}

START_TEST(events_fire_as_from_a_sorted_list)
{
    const int delay_bits[] = {4, 12, 16, 24, 48}, at_first[] = {1, 40, 4000};
    queue.events = events_new();
    queue.random = g_rand_new_with_seed(_i);
    queue.pending = g_sequence_new(NULL);
    queue.scheduled = queue.fired = 0;
    queue.delay_bits = delay_bits[_i / 3];
    while (queue.scheduled < at_first[_i % 3])
        schedule_one();
    events_fire(queue.events, INT64_MAX);
    ck_assert_int_eq(queue.fired, EVENTS);
    g_sequence_free(queue.pending);
    g_rand_free(queue.random);
    events_free(queue.events);
}

static address_t random_address(GRand *random, match_side_t side)
{
    bool is_wild = side == MATCH_RECEIVES && g_rand_int_range(random, 0, 8) == 0;
    return (address_t){g_rand_boolean(random) ? 1 : -1,
                       is_wild && g_rand_boolean(random) ? ANY_PEER : g_rand_int_range(random, 0, 12),
                       is_wild && g_rand_boolean(random) ? ANY_TAG : g_rand_int_range(random, 0, 40)};
}

static match_entry_t *first_match(const match_queue_t *entries, match_side_t side, const address_t *address)
{
    match_entry_t *entry = entries->first;
    for (; entry; entry = entry->next) {
        const address_t *wanted = side == MATCH_RECEIVES ? &entry->address : address;
        const address_t *sent = side == MATCH_RECEIVES ? address : &entry->address;
        if (wanted->context == sent->context && (wanted->source == ANY_PEER || wanted->source == sent->source) &&
            (wanted->tag == ANY_TAG || wanted->tag == sent->tag))
            break;
    }
    return entry;
}

START_TEST(an_index_finds_the_first_match)
{
    enum { ROUNDS = 5, ENTRIES = 1000 };
    match_side_t side = _i;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree match_entry_t *all = g_new(match_entry_t, ENTRIES);
    match_queue_t entries = {0};
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < ENTRIES; i++) {
            all[i].address = random_address(random, side);
            match_queue_add(&entries, side, &all[i]);
            address_t address = random_address(random, !side);
            match_entry_t *found = match_queue_find(&entries, side, &address);
            ck_assert_ptr_eq(found, first_match(&entries, side, &address));
            if (found || i % 10 == 9)
                match_queue_remove(&entries, side, found ? found : entries.last);
        }
        ck_assert_ptr_nonnull(entries.index);
        while (entries.first)
            match_queue_remove(&entries, side, entries.first);
        ck_assert_ptr_null(entries.index);
    }
}

enum { RANKS = 48 };
enum { ONE_A_HOST, SERVES_AT_ONCE, HAS_THREAD, READS_CONNECTIONS, VARIANTS };

typedef struct {
    observer_t observer;
    const job_t *job;
    GString *text;
    bool has_packed;
} account_t;

static void command_done(observer_t *observer, const record_t *record)
{
    account_t *account = (account_t *)observer;
    g_string_append_printf(account->text, "\n%d %d %d %" G_GINT64_FORMAT, record->rank, record->late_rank,
                           record->slow_rank, record->ended);
    for (int cause = 0; cause < WAIT_COUNT; cause++)
        g_string_append_printf(account->text, " %" G_GINT64_FORMAT, record->waits[cause]);
    for (int rank = 0; rank < RANKS; rank++)
        account->has_packed |= account->job->actors[rank].backlog != NULL;
}

/* Inboxes fill with requests, grants and releases on two windows, and with operations and messages among them. */
static const char *write_crowded_trace(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "rmasim-trace 1\nranks %d\n", RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        g_autofree char *script = g_strdup_printf(
            "init;comm_split 2 0 %d;win_allocate 64;win_allocate 64 win=1 comm=2;compute %dns;win_lock 3 exclusive "
            "win=1;win_unlock 3 win=1;win_lock_all;accumulate 0 0 8 sum int64;win_lock_all win=1;allreduce "
            "8;win_unlock_all "
            "win=1;win_unlock_all;win_free win=1;win_free;finalize",
            RANKS - rank, rank % 5 * 3001);
        g_auto(GStrv) lines = g_strsplit(script, ";", 0);
        for (char **line = lines; *line; line++)
            g_string_append_printf(text, "%d %s\n", rank, *line);
    }
    return scratch_write("crowded.trace", text->str, -1);
}

/* Returns every command's end and waits, for g_free. */
static char *replay_crowded(int variant, bool packs)
{
    bool is_free = variant == SERVES_AT_ONCE;
    const char *const settings[][2] = {{"message.send", is_free ? "0" : "150ns"},
                                       {"message.receive", is_free ? "0" : "170ns"},
                                       {"rma.header", "3000"},
                                       {"shm.memory", "host"},
                                       {"message.read", variant == READS_CONNECTIONS ? "40ns" : "0"},
                                       {"progress.mode", variant == HAS_THREAD || is_free ? "thread" : "mpi"}};
    profile_t profile;
    profile_init(&profile);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        ck_assert(profile_set(&profile, settings[i][0], settings[i][1], NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(trace_t) trace = trace_open(write_crowded_trace(), &error);
    ck_assert_msg(trace, "%s", error->message);
    g_autoptr(topology_t) topology = topology_default(RANKS, RANKS, NULL);
    world_request_t request = {.profile = &profile,
                               .topology = topology,
                               .placement = {.ranks = RANKS, .ranks_per_host = variant >= HAS_THREAD ? 4 : 1}};
    g_autoptr(world_t) world = world_new(&request, NULL);
    world->setup.source = trace_source(trace, &world->setup, false);
    world->setup.computes = true;
    world->setup.packs_early = packs;

    job_t *job = job_new(&world->setup);
    account_t account = {.observer.command_done = command_done, .job = job, .text = g_string_new(NULL)};
    rma_install(job);
    job_observe(job, &account.observer);
    ck_assert_msg(job_run(job, &error), "%s", error->message);
    /* With no backlog, the pool has had only stand-ins for transfers. */
    ck_assert_int_eq(account.has_packed, packs && !is_free);
    ck_assert_int_eq(job->pools[POOL_PACKED].slabs != NULL, packs);
    ck_assert_int_eq(job->pools[POOL_PACKED].in_use, 0);
    ck_assert_int_eq(job->pools[POOL_MESSAGE].in_use, 0);
    job_free(job);
    return g_string_free(account.text, FALSE);
}

START_TEST(packing_changes_no_time_and_no_wait)
{
    g_autofree char *whole = replay_crowded(_i, false), *packed = replay_crowded(_i, true);
    ck_assert(strcmp(whole, packed) == 0);
}

int main(void)
{
    TCase *cases = tcase_create("shortcuts");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, events_fire_as_from_a_sorted_list, 0, 15);
    tcase_add_loop_test(cases, an_index_finds_the_first_match, MATCH_RECEIVES, MATCH_SENDS + 1);
    tcase_add_loop_test(cases, packing_changes_no_time_and_no_wait, 0, VARIANTS);
    return unit_run("shortcuts", cases);
}
