/* Host files, --ppn and the orders of placement. */
#include "platform/placement.h"

#include "base/lines.h"
#include "files.h"
#include "unit.h"

static const host_t hosts[] = {{"a", 2, 1},       {"b", 3, 1},      {"c:1", 1, 1},
                               {"d\u00e9", 2, 1}, {"n8.one", 1, 1}, {"n9.two", 1, 1}};
enum { USUAL_HOSTS = 4 }; /* the others are for host files */

/* Each rank's host as a digit, or the error. */
static char *place(placement_request_t request)
{
    g_autoptr(GError) error = NULL;
    g_autofree int *host_of =
        placement_make(&request, hosts, request.hostfile ? G_N_ELEMENTS(hosts) : USUAL_HOSTS, &error);
    if (!host_of)
        return g_strdup(error->message);
    char *digits = g_malloc0(request.ranks + 1);
    for (int rank = 0; rank < request.ranks; rank++)
        digits[rank] = (char)('0' + host_of[rank]);
    return digits;
}

static const struct {
    placement_request_t request; /* with the host file's text for its name */
    const char *result;
} placements[] = {
    {{.ranks = 10}, "0011123300"},
    {{.ranks = 9, .ranks_per_host = 1}, "012301230"},
    {{.ranks = 9, .ranks_per_host = 4}, "000011112"},
    {{.ranks = 5, .order = PLACEMENT_ROUND_ROBIN}, "01011"},
    {{.ranks = 10, .order = PLACEMENT_ROUND_ROBIN}, "0123013100"},
    {{.ranks = 6, .ranks_per_host = 2, .order = PLACEMENT_ROUND_ROBIN}, "012012"},
    {{.ranks = 5, .hostfile = "b\na\n"}, "10101"},
    {{.ranks = 7, .hostfile = "b:2\nc:1\nc:1:2\nd\u00e9"}, "1122231"},
    {{.ranks = 6, .ranks_per_host = 2, .hostfile = "b\na:3\n"}, "110001"},
    {{.ranks = 5, .hostfile = "b:3\na:2\n", .order = PLACEMENT_ROUND_ROBIN}, "10101"},
    /* As people save them. */
    {{.ranks = 4,
      .hostfile = "\xef\xbb\xbf"
                  "b:2\r\na\r\n"},
     "1101"},
    {{.ranks = 4, .hostfile = "# rack 1\n\n \tb : 2  # fast\n\n\ta\t"}, "1101"},
    /* PBS. */
    {{.ranks = 5, .hostfile = "b.example.org\nb.example.org\nA\nA\n"}, "11001"},
    /* Each line counts by itself, as it has since the first release. */
    {{.ranks = 4, .hostfile = "b\nb\na\na\n", .order = PLACEMENT_ROUND_ROBIN}, "1100"},
    {{.ranks = 7, .ranks_per_host = 2, .hostfile = "b\nb\na\n"}, "1111001"},
    /* Open MPI, which gives a bare host its cores. */
    {{.ranks = 7, .hostfile = "me@a slots=1 max-slots=8 // c\n/* a\na */ b\nc:1 max_slots = 2\n"}, "0111220"},
    {{.ranks = 4, .hostfile = "b\na slots=1\nb\nc:1\n"}, "1012"},
    /* Hydra. */
    {{.ranks = 4, .hostfile = "b:2 binding=user:0,1 user=me\na ifhn=a-ib\n"}, "1101"},
    /* Slurm. */
    {{.ranks = 7, .hostfile = "b*2,a, b\nn[8-9]*1,n[8,9]\n"}, "1101454"},
    /* Bad ones. */
    {{.ranks = 1, .hostfile = "a\n\ne\n"},
     "hosts:3: the platform has no host 'e', only 'a' to 'n9.two'; `rmasim platform import` makes one with a cluster's "
     "own names"},
    {{.ranks = 1, .hostfile = "a 2\n"}, "hosts:1: 'a 2' is not a host: expected HOST, HOST:RANKS or HOST slots=RANKS"},
    {{.ranks = 1, .hostfile = "a slot=2\n"}, "hosts:1: unknown setting 'slot': expected slots=RANKS"},
    {{.ranks = 1, .hostfile = "a:2 slots=3\n"}, "hosts:1: 'a:2' has its number of ranks twice"},
    {{.ranks = 1, .hostfile = "rank 0=a slot=1\n"},
     "hosts:1: this is a rankfile, which binds ranks to cores: list each rank's host on a line instead"},
    {{.ranks = 1, .hostfile = "a:0\n"}, "hosts:1: '0' is not a number of ranks from 1 up"},
    {{.ranks = 1, .hostfile = "a:99999999999\n"}, "hosts:1: '99999999999' is not a number of ranks from 1 up"},
    {{.ranks = 1, .hostfile = "# nothing\n"}, "hosts: the file names no host"},
    {{.ranks = 1,
      .hostfile = "\xff\xfe"
                  "a"},
     "hosts:1: the file is in UTF-16: save it as UTF-8"},
    {{.ranks = 1, .hostfile = "a\rb\r"},
     "hosts:1: a carriage return inside the line: save the file with LF or CRLF endings"},
};

START_TEST(ranks_go_where_they_are_asked_to)
{
    placement_request_t request = placements[_i].request;
    if (request.hostfile)
        request.hostfile = scratch_write("hosts", request.hostfile, -1);
    g_autofree char *result = place(request);
    ck_assert_str_eq(result, placements[_i].result);
}

START_TEST(random_order_is_seeded_and_fair)
{
    int firsts[4] = {0};
    for (guint32 seed = 0; seed < 400; seed++) {
        placement_request_t request = {.ranks = 8, .ranks_per_host = 2, .order = PLACEMENT_RANDOM, .seed = seed};
        g_autofree char *result = place(request);
        g_autofree char *again = place(request);
        ck_assert_str_eq(result, again);
        for (const char *const *pair = (const char *[]){"00", "11", "22", "33", NULL}; *pair; pair++)
            ck_assert_ptr_nonnull(strstr(result, *pair));
        firsts[result[0] - '0']++;
    }
    /* 100 each, with a deviation of 8.7. */
    for (int host = 0; host < 4; host++)
        ck_assert_int_le(ABS(firsts[host] - 100), 35);
}

START_TEST(host_file_has_limits)
{
    g_autofree char *text = g_strnfill(LINES_MAX_BYTES + 1, 'a');
    g_autofree char *too_wide = place((placement_request_t){.ranks = 1, .hostfile = scratch_write("hosts", text, -1)});
    ck_assert_str_eq(too_wide, "hosts:1: the line is longer than the limit of 16 MiB");
    for (int i = 1; i < LINES_MAX_BYTES; i += 2)
        text[i] = '\n';
    g_autofree char *too_long = place((placement_request_t){.ranks = 1, .hostfile = scratch_write("hosts", text, -1)});
    ck_assert_str_eq(too_long, "hosts:4194305: more entries than the limit of 4194304");
}

int main(void)
{
    TCase *cases = tcase_create("placement");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, ranks_go_where_they_are_asked_to, 0, G_N_ELEMENTS(placements));
    tcase_add_test(cases, random_order_is_seeded_and_fair);
    tcase_add_test(cases, host_file_has_limits);
    return unit_run("placement", cases);
}
