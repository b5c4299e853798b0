/* The compact form of entries, the spool, the text of each action, and what a recording leaves out. */
#include "trace/replay/trace.h"
#include "engine/world.h"
#include "trace/format/actions.h"
#include "trace/format/print.h"
#include "trace/format/spool.h"
#include "trace/record/recording.h"

#include "files.h"
#include "scripted.h"
#include "unit.h"

/* clang-format off */
#define NUMBERS(X) \
    X(command.call) X(command.site) X(command.flags) X(command.element) X(command.reduction) X(command.compute) \
    X(command.object) X(command.new_object) X(command.request) X(command.peer) X(command.tag) X(command.bytes) \
    X(command.blocks) X(command.target_blocks) X(command.duration) X(command.displacement) X(command.address) \
    X(line) X(began) X(length)
/* clang-format on */

enum { MOST_ITEMS = 3000 };

/* 0, an extreme, or a number of any length and sign. */
static int64_t random_number(GRand *random)
{
    static const int64_t edges[] = {0, 0, 0, -1, INT64_MIN, INT64_MAX};
    uint64_t bits = (uint64_t)g_rand_int(random) << 32;
    bits = (bits | g_rand_int(random)) >> g_rand_int_range(random, 0, 64);
    int choice = g_rand_int_range(random, 0, 12);
    return choice < 6 ? edges[choice] : (int64_t)(choice % 2 ? bits : ~bits);
}

/* Its list and text last until the next call. One in 50 is longer than a chunk of the spool. */
static entry_t random_entry(GRand *random)
{
    static int64_t list[MOST_ITEMS];
    static char text[MOST_ITEMS];
    entry_t entry = entry_of(g_rand_int_range(random, 0, ENTRY_KIND_COUNT));
#define FILL(field) entry.field = (__typeof__(entry.field))random_number(random);
    NUMBERS(FILL)
    int most = g_rand_int_range(random, 0, 50) ? 20 : MOST_ITEMS;
    entry.command.list_count = g_rand_int_range(random, 0, most);
    entry.command.data_bytes = g_rand_int_range(random, 0, most);
    for (int i = 0; i < entry.command.list_count; i++)
        list[i] = random_number(random);
    for (int i = 0; i < entry.command.data_bytes; i++)
        text[i] = (char)g_rand_int(random);
    entry.list = list;
    entry.text = text;
    return entry;
}

static bool entries_equal(const entry_t *a, const entry_t *b)
{
    bool equal = a->command.kind == b->command.kind && a->command.list_count == b->command.list_count &&
                 a->command.data_bytes == b->command.data_bytes;
#define COMPARE(field) equal &= a->field == b->field;
    NUMBERS(COMPARE)
    return equal && (!a->command.list_count || memcmp(a->list, b->list, a->command.list_count * 8) == 0) &&
           memcmp(a->text, b->text, a->command.data_bytes) == 0;
}

START_TEST(an_encoded_entry_keeps_its_bound_and_decodes_to_the_same_unless_it_is_cut)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        entry_t entry = random_entry(random), decoded;
        g_autofree uint8_t *bytes = g_malloc(entry_bound(&entry));
        size_t size = entry_encode(&entry, bytes);
        ck_assert(size <= entry_bound(&entry) && entry_decode(bytes, size, &decoded));
        ck_assert_msg(entries_equal(&entry, &decoded), "entry %d differs", i);
        free((void *)decoded.list);
        ck_assert(!entry_decode(bytes, g_rand_int_range(random, 0, (int)size), &decoded));
    }
}
END_TEST

/* Stream 0 stays empty, and stream 1 within its first chunk. Each has a generator of its own. */
enum { STREAMS = 5 };
static const int stream_lengths[STREAMS] = {0, 1, 100, 400, 400};

static void pass_through_spool(spool_t *spool, GRand *order, bool writes)
{
    GRand *contents[STREAMS];
    int left[STREAMS], total = 0;
    for (int stream = 0; stream < STREAMS; stream++) {
        contents[stream] = g_rand_new_with_seed(stream);
        total += left[stream] = stream_lengths[stream];
        ck_assert(writes || spool_rewind(spool, stream, NULL));
    }
    while (total) {
        int stream = g_rand_int_range(order, 0, STREAMS);
        if (!left[stream])
            continue;
        left[stream]--;
        total--;
        entry_t entry = random_entry(contents[stream]), read = {0};
        ck_assert(writes ? spool_append(spool, stream, &entry, NULL)
                         : spool_next(spool, stream, &read, NULL) && entries_equal(&entry, &read));
        g_free((void *)read.list);
    }
    for (int stream = 0; stream < STREAMS; stream++) {
        GError *error = NULL;
        ck_assert(writes || (!spool_next(spool, stream, &(entry_t){0}, &error) && !error));
        g_rand_free(contents[stream]);
    }
}

/* A spool of very many streams has smaller chunks. */
START_TEST(a_spool_gives_back_each_stream_in_any_interleaving_and_again_after_a_rewind)
{
    spool_t *spool = spool_new(_i ? 20000 : STREAMS, NULL);
    g_autoptr(GRand) order = g_rand_new_with_seed(1);
    for (int pass = 0; pass < 3; pass++)
        pass_through_spool(spool, order, pass == 0);
    spool_free(spool);
}
END_TEST

typedef void (*entry_handler_t)(void *context, int rank, const entry_t *entry, source_t *source);

/* Reads a script as a trace, and gives the handler what a replay would run. It ends with a NULL entry. */
static void parse(int ranks, const char *script, entry_handler_t handle, void *context)
{
    g_autofree char *text = trace_of_script(ranks, script);
    g_autoptr(GError) error = NULL;
    g_autoptr(trace_t) trace = trace_open(scratch_write("trace", text, -1), &error);
    ck_assert_msg(trace, "%s, in '%s'", error->message, script);
    g_autoptr(topology_t) topology = topology_default(ranks, 1, NULL);
    profile_t profile;
    profile_init(&profile);
    source_t *source = trace_source(trace, &(job_setup_t){.profile = &profile, .topology = topology}, false);
    for (int rank = 0; rank < ranks; rank++) {
        for (order_t order; source->next(source, rank, &(reply_t){0}, &order, &error) == NEXT_ORDER;) {
            handle(context, rank, &(entry_t){.command = order.command, .list = order.list, .text = order.data}, source);
            g_free(order.list);
            g_free(order.data);
        }
    }
    handle(context, 0, NULL, source);
}

static void print_rank_0(void *text, int rank, const entry_t *entry, source_t *source)
{
    if (entry && rank == 0)
        print_entry(text, rank, entry, source->site_name(source, entry->command.site));
}

/* For each word of an action's usage, a value that is not the default, as it is printed. '#' is a random digit. */
static const char *const samples[][2] = {{"TARGET", "#"},
                                         {"SOURCE", "#"},
                                         {"TAG", "###"},
                                         {"BYTES", "##00"},
                                         {"DISPLACEMENT", "##"},
                                         {"ADDRESS", "#########"},
                                         {"RANKS", "1#,0,3-6"},
                                         {"SIZES", "#00"},
                                         {"NEW", "#"},
                                         {"COLOR", "##"},
                                         {"KEY", "-##"},
                                         {"LEVEL", "#"},
                                         {"COUNT", "####"},
                                         {"MESSAGE", "#"},
                                         {"THREAD", "#"},
                                         {"[channel=]", "channel=#"},
                                         {"[tag=]", "tag=#"},
                                         {"TIME", "##us"},
                                         {"TIME|FLOPS", "#.###ns"},
                                         {"NAME", "a%20#%23"},
                                         {"OP", "max"},
                                         {"TYPE", "int32"},
                                         {"[root=]", "root=#"},
                                         {"[to=]", "to=#:#,1:8"},
                                         {"[from=]", "from=#:##"},
                                         {"[op=]", "op=min"},
                                         {"[type=]", "type=float"},
                                         {"[unit=]", "unit=#"},
                                         {"[win=]", "win=#"},
                                         {"[comm=]", "comm=#"},
                                         {"[req=]", "req=5"},
                                         {"[blocks=]", "blocks=#"},
                                         {"[target_blocks=]", "target_blocks=#"},
                                         {"[result_blocks=]", "result_blocks=#"}};

static void append_sample(GString *line, const char *word, GRand *random)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        if (strcmp(samples[i][0], word) != 0)
            continue;
        g_string_append_c(line, ' ');
        for (const char *next = samples[i][1]; *next; next++)
            g_string_append_c(line, *next == '#' ? (char)g_rand_int_range(random, '2', '9' + 1) : *next);
        return;
    }
    ck_assert_msg(*word == '[' && !strchr(word, '='), "there is no sample of %s", word);
    /* A replay has no use for a wildcard, beyond its caveat. */
    if (strcmp(word, "[wildcard]") != 0 && g_rand_boolean(random))
        g_string_append_printf(line, " %.*s", (int)strlen(word) - 2, word + 1);
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *sorted_words(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \n", 0);
    qsort(words, g_strv_length(words), sizeof *words, compare_words);
    return g_strjoinv(" ", words);
}

static void assert_prints_as_read(const char *action, const char *line)
{
    bool needs_request = g_str_has_prefix(action, "wait") || strcmp(action, "cancel") == 0;
    g_autofree char *script = g_strconcat(needs_request ? "0 ibarrier req=5\n" : "", line, NULL);
    g_autofree char *whole = g_strconcat("0 init\n", script, "\n0 finalize\n", NULL);
    g_autoptr(GString) printed = g_string_new(NULL);
    parse(20, g_strdelimit(script, "\n", ';'), print_rank_0, printed);
    g_autofree char *got = sorted_words(printed->str), *expected = sorted_words(whole);
    ck_assert_msg(strcmp(got, expected) == 0, "'%s' is printed as '%s'", line, printed->str);

    /* Sorted words would hide two arguments that have changed places. */
    g_auto(GStrv) lines = g_strsplit(printed->str, "\n", 0);
    g_autofree char *again = g_strconcat(needs_request ? "0 ibarrier req=5;" : "", lines[1 + needs_request], NULL);
    g_autoptr(GString) reprinted = g_string_new(NULL);
    parse(20, again, print_rank_0, reprinted);
    ck_assert_str_eq(reprinted->str, printed->str);
}

/* Every script has an init and a finalize, and a spin is replayed as polls. */
START_TEST(every_action_is_printed_with_all_that_was_read_and_reads_back_the_same)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const action_t *action = trace_actions; action->name; action++) {
        if (g_strv_contains((const char *[]){"init", "finalize", "spin", NULL}, action->name))
            continue;
        g_autofree char *usage = action_usage(action);
        g_auto(GStrv) words = g_strsplit(usage, " ", 0);
        for (int i = 0; i < 4; i++) {
            g_autoptr(GString) line = g_string_new("0 ");
            g_string_append(line, action->name);
            for (char **word = words + 1; *word; word++)
                append_sample(line, *word, random);
            assert_prints_as_read(action->name, line->str);
        }
    }
}
END_TEST

START_TEST(a_printed_spin_is_replayed_as_polls_of_the_same_length)
{
    entry_t spin = entry_of(ENTRY_SPIN);
    spin.command.call = CALL_Wtime;
    spin.command.duration = 5 * SIMTIME_US;
    g_autoptr(GString) line = g_string_new(NULL), replayed = g_string_new(NULL);
    print_entry(line, 0, &spin, NULL);
    ck_assert_str_eq(line->str, "0 spin 5us\n");
    parse(1, line->str, print_rank_0, replayed);
    ck_assert_str_eq(replayed->str, "0 init\n0 poll 100 call=MPI_Wtime\n0 finalize\n"); /* of 50 ns each */
}
END_TEST

/* A nonblocking receive from any source gets its message from rank 1. */
static void record(void *recording, int rank, const entry_t *entry, source_t *source)
{
    ck_assert(entry ? recording_add(recording, rank, entry, NULL) : recording_write(recording, "out", source, NULL));
    if (entry && entry->command.kind == COMMAND_RECEIVE && entry->command.peer == ANY_PEER) {
        entry_t completion = entry_of(ENTRY_COMPLETION);
        completion.command.request = entry->command.request;
        completion.command.peer = 1;
        ck_assert(recording_add(recording, rank, &completion, NULL));
    }
}

typedef struct {
    const char *calls, *recorded; /* NULL if they all stay */
} rewriting_t;

static void assert_recorded(const rewriting_t *rewriting)
{
    g_autoptr(recording_t) recording = recording_new(2, NULL);
    parse(2, rewriting->calls, record, recording);
    g_autofree char *text = NULL;
    g_autofree char *expected = trace_of_script(2, rewriting->recorded ? rewriting->recorded : rewriting->calls);
    ck_assert(g_file_get_contents("out", &text, NULL, NULL));
    ck_assert_str_eq(strstr(text, "0 init"), strstr(expected, "0 init"));
}

#define TEST "0 poll 9 call=MPI_Test;"
#define RECEIVE "0 irecv 1 0 8 req=0;"
#define SUCCESS "0 wait req=0 call=MPI_Test"

static const rewriting_t loops[] = {
    {RECEIVE TEST "0 clock;" TEST SUCCESS, RECEIVE SUCCESS},
    {"0 poll 9 call=MPI_Iprobe; 0 probe 1 0 call=MPI_Iprobe", "0 probe 1 0 call=MPI_Iprobe"},
    /* Work stays, with one poll between its pieces. */
    {RECEIVE TEST "0 sleep 1us;" TEST TEST "0 sleep 2us;" TEST SUCCESS,
     RECEIVE "0 poll 1 call=MPI_Test; 0 sleep 1us; 0 poll 1 call=MPI_Test; 0 sleep 2us;" SUCCESS},
    /* Tests that another call ends were no wait. */
    {RECEIVE TEST "0 wait req=0", NULL},
    {RECEIVE TEST "0 barrier;" SUCCESS, NULL},
    {"0 irecv any 0 8 req=0; 0 wait req=0", "0 irecv 1 0 8 wildcard req=0; 0 wait req=0"},
};

START_TEST(a_recording_condenses_only_the_loops_of_tests_that_wait)
{
    assert_recorded(&loops[_i]);
}
END_TEST

#define WINDOW "* win_allocate 64;"
#define OPEN "* pcontrol 1;"
#define CLOSE "* pcontrol 0;"

static const rewriting_t regions[] = {
    {"* compute 1us; * barrier; 0 send 1 0 8; 1 recv 0 0 8;" OPEN "* compute 2us; * bcast 8;" CLOSE "* scan 8",
     OPEN "* compute 2us; * bcast 8;" CLOSE},
    {"* barrier;" CLOSE "* bcast 8", "* barrier;" CLOSE},
    {"* comm_dup 2; * barrier comm=2;" OPEN CLOSE "* comm_free comm=2",
     "* comm_dup 2;" OPEN CLOSE "* comm_free comm=2"},
    /* What one rank has inside and the other outside stays. */
    {"0 send 1 0 8;" OPEN "1 recv 0 0 8", NULL},
    {"0 barrier;" OPEN "1 barrier", NULL},
    {WINDOW "0 win_post 1;" OPEN "0 win_wait; 1 win_start 0; 1 win_complete", NULL},
    /* So do requests and epochs that reach into the region, without their operations. */
    {"* ibarrier req=0;" OPEN "* wait req=0", NULL},
    {WINDOW "0 win_lock 0; 0 win_unlock 0; 0 win_lock 1; 0 put 1 0 8;" OPEN "0 put 1 0 16;" CLOSE "0 win_unlock 1",
     WINDOW "0 win_lock 1;" OPEN "0 put 1 0 16;" CLOSE "0 win_unlock 1"},
    {WINDOW "* win_fence; * win_fence noput; * win_fence nostore;" OPEN "0 put 1 0 8;" CLOSE
            "* win_fence nostore; * win_fence noput",
     WINDOW "* win_fence; * win_fence nostore;" OPEN "0 put 1 0 8;" CLOSE "* win_fence nostore"},
};

START_TEST(a_recording_crops_what_its_region_can_do_without)
{
    assert_recorded(&regions[_i]);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("trace");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_test(cases, an_encoded_entry_keeps_its_bound_and_decodes_to_the_same_unless_it_is_cut);
    tcase_add_loop_test(cases, a_spool_gives_back_each_stream_in_any_interleaving_and_again_after_a_rewind, 0, 2);
    tcase_add_test(cases, every_action_is_printed_with_all_that_was_read_and_reads_back_the_same);
    tcase_add_test(cases, a_printed_spin_is_replayed_as_polls_of_the_same_length);
    tcase_add_loop_test(cases, a_recording_condenses_only_the_loops_of_tests_that_wait, 0, G_N_ELEMENTS(loops));
    tcase_add_loop_test(cases, a_recording_crops_what_its_region_can_do_without, 0, G_N_ELEMENTS(regions));
    return unit_run("trace", cases);
}
