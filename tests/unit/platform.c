/* Reading platforms: files as people save them, bad ones, and the limits. */
#include "transfers.h"

#include <sys/inotify.h>
#include <unistd.h>

#define DOCTYPE "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
#define PLATFORM(body) "<platform version='4.1'>\n" body "</platform>\n"
#define LINK "<link id='x' bandwidth='1GBps' latency='1.5us'/>"
#define ROUTE(from, to) "<route src='" from "' dst='" to "'><link_ctn id='x'/></route>"
#define HOST(name) "<host id='" name "' speed='1Gf'/>"
#define ACCENTED(link) \
    PLATFORM("<zone id='z' routing='Full'>\n" HOST("n\u00e9-10") HOST("n\u00e9-2") \
                 link ROUTE("n\u00e9-2", "n\u00e9-10") "\n</zone>")
#define CLEAN ACCENTED(LINK)

static const struct {
    const char *text, *encoding, *newline;
} savings[] = {
    {CLEAN, "UTF-8", "\n"},
    {"<?xml version='1.0'?>\n" DOCTYPE CLEAN, "UTF-8", "\r\n"},
    {"\ufeff<?xml version='1.0'?>\n" CLEAN, "UTF-8", "\r"},
    {"\n  \t\n<?xml version='1.0'?>\n" DOCTYPE CLEAN "\n\n", "UTF-8", "\r\n"},
    {"\ufeff\n<?xml version='1.0'?>\n" CLEAN, "UTF-8", "\n"},
    {"\ufeff" CLEAN, "UTF-16LE", "\r\n"},
    {"\ufeff<?xml version='1.0' encoding='UTF-16'?>\n" CLEAN, "UTF-16BE", "\n"},
    {"<?xml version='1.0' encoding='ISO-8859-1'?>\n" CLEAN, "ISO-8859-1", "\n"},
    {"<?xml version='1.0' encoding='windows-1252'?>\n" CLEAN, "CP1252", "\r\n"},
    {"<!-- mine -->" ACCENTED("<!-- a\nlink -->\t<link\n\tlatency = \" 1.5 us \" bandwidth='8 Gbps' id=' x '></link>"),
     "UTF-8", "\r\n"},
    {ACCENTED("<link id='x' bandwidth='1e9' latency='1.5e-6'/>"), "UTF-8", "\n"},
    {ACCENTED("<link id='x' bandwidth='1000MBps' latency='1.5\u00b5s' sharing_policy='shared'/>"), "UTF-8", "\n"},
};

START_TEST(saved_file_gives_the_clean_result)
{
    g_autoptr(GString) text = g_string_new(savings[_i].text);
    g_string_replace(text, "\n", savings[_i].newline, 0);
    gsize length;
    g_autofree char *bytes = g_convert(text->str, -1, savings[_i].encoding, "UTF-8", NULL, &length, NULL);
    g_autofree char *path = g_canonicalize_filename(scratch_write("my caf\u00e9.xml", bytes, (gssize)length), NULL);
    load_file(NETWORK_PACKET, path);
    const host_t *hosts = topology_hosts(topology, &(int){0});
    ck_assert_str_eq(hosts[0].name, "n\u00e9-2");
    ck_assert_str_eq(hosts[1].name, "n\u00e9-10");
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, 1000), 2500 * NS);
}

#define IN_ZONE(body) PLATFORM(TWO_HOSTS "\n" body "</zone>")
#define TREE(attributes) PLATFORM("\n" CLUSTER("lat='1us' topology='FAT_TREE' " attributes))

static const char *const faults[][2] = {
    {"", "p.xml:1: Document is empty"},
    {"node-0\nnode-1\n", "p.xml is a host file, not a platform: give it to --hostfile, or make one with"},
    {"Some other text", "p.xml:1: Start tag expected"},
    {"<html/>", "p.xml:1: expected SimGrid's <platform>, not <html>"},
    {"<platform version='4.1'>\n<zone id='z' routing='Full'>\n</platform>", "p.xml:3: Opening and ending tag mismatch"},
    {"<platform version='3'/>", "p.xml:1: the format's version must be 4 or 4.1"},
    {"\n\n<?xml version='1.0'?>\n" PLATFORM(""), "p.xml:4: the platform has no host"},
    {IN_ZONE("<host id='\xe9' speed='1Gf'/>"), "p.xml:3: Input is not proper UTF-8"},
    {IN_ZONE("<link id='x' bandwidth='1Gbit'/>"), "p.xml:3: bandwidth of <link>: '1Gbit' has an unknown unit"},
    {IN_ZONE("<link id='x'\nbandwidth='1,5GBps'\n/>"), "p.xml:3: bandwidth of <link>: '1,5GBps' has a comma"},
    {IN_ZONE("<link id='x' bandwidth='0Bps'/>"), "p.xml:3: bandwidth of <link>: '0Bps' is zero"},
    {IN_ZONE("<link id='x' bandwidth='1GBps' latency='-1us'/>"), "p.xml:3: latency of <link>: '-1us' is negative"},
    {IN_ZONE("<link id='x' bandwith='1GBps'/>"), "p.xml:3: <link> has no attribute 'bandwith'"},
    {IN_ZONE("<link id='x'/>"), "p.xml:3: <link> needs the attribute 'bandwidth'"},
    {IN_ZONE("<switch id='s'/>"), "p.xml:3: unknown element <switch>"},
    {IN_ZONE("<host id='c' speed='1Gf' core='0'/>"), "p.xml:3: core of <host>: '0' is not a whole number"},
    {IN_ZONE(HOST("a")), "p.xml:3: the name 'a' is already taken on line 2"},
    {IN_ZONE(LINK "\n" LINK), "p.xml:4: the link 'x' is already declared on line 3"},
    {IN_ZONE(ROUTE("a", "b")), "p.xml:3: unknown link 'x'"},
    {IN_ZONE(LINK ROUTE("a", "c")), "p.xml:3: dst of <route>: unknown host or router 'c'"},
    {IN_ZONE(LINK ROUTE("a", "b") "\n" ROUTE("b", "a")), "p.xml:4: a second route from 'b' to 'a'"},
    {IN_ZONE("<route src='a' dst='b'/>"), "p.xml:3: <route> has no <link_ctn>"},
    {PLATFORM(CLUSTER("radical='0-3,2' lat='1us'")), "p.xml:2: the name 'n2' is already taken"},
    {PLATFORM(CLUSTER("radical='3-0' lat='1us'")), "p.xml:2: radical of <cluster>: '3-0' is not"},
    {TREE("radical='0-14' topo_parameters='2;4,4;1,2;1,1'"),
     "p.xml:3: topo_parameters makes 16 hosts, but the radical"},
    {TREE("radical='0-15' topo_parameters='2;4,4;1,2'"), "p.xml:3: topo_parameters of a fat tree are"},
    {PLATFORM(CLUSTER("radical='0-71' lat='1us' topology='DRAGONFLY' topo_parameters='9,1;1,1;4,1;2'")),
     "rmasim platform new dragonfly --hosts 72 --groups 9 --routers 4 --cores 1 --speed 1Gf --bandwidth 12.5GBps "
     "--latency 1us"},
    /* What is not modelled. */
    {IN_ZONE("<host id='c' speed='1Gf' state_file='f'/>"), "p.xml:3: state_file of <host>: failures are not modelled"},
    {IN_ZONE("<link id='x' bandwidth='1GBps' sharing_policy='WIFI'/>"), "p.xml:3: sharing_policy of <link>: Wi-Fi is"},
    {IN_ZONE(LINK "<trace id='t'>0 0</trace><trace_connect kind='BANDWIDTH' trace='t' element='x'/>"),
     "p.xml:3: the link's bandwidth falls below 1 Bps: failures are not modelled"},
    {IN_ZONE("<trace id='t'>\nSTOCHASTIC\n</trace>"), "p.xml:4: stochastic profiles are not modelled"},
    {IN_ZONE("<trace id='t'>\n2 1\n1 1\n</trace>"), "p.xml:5: the time 1 is before that of the line above"},
    {IN_ZONE("<host id='c' speed='1Gf' speed_file='none'/>"), "p.xml:3: speed_file of <host>: ./none: No such file"},
    /* Limits. */
    {PLATFORM(CLUSTER("radical='0-2000000000' lat='1us'")), "p.xml:2: more hosts than the limit of 1048576"},
    {PLATFORM("<zone id='z' routing='Full'>" CLUSTER("radical='1-1048576' lat='1us'") "\n" CLUSTER(
         "radical='0' lat='1us'") "</zone>"),
     "p.xml:3: more hosts than the limit of 1048576"},
    {TREE("radical='0-3' topo_parameters='2;2,2;1,2000000000;1,2000000000'"), "p.xml:3: more links than the limit"},
    {IN_ZONE("<link id='x' bandwidth='1GBps' latency='2d'/>"), "'2d' is more than the limit of a day"},
};

static void assert_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(topology_load(scratch_write("p.xml", text, -1), &error));
    assert_error_has(error, cause);
    ck_assert_int_eq(error->code, STATUS_REFUSED);
    ck_assert_ptr_null(strchr(error->message, '\n'));
}

START_TEST(bad_file_is_refused_with_line_and_cause)
{
    assert_refused(faults[_i][0], faults[_i][1]);
}

/* The text has a number for each %d. */
static void assert_repeated_is_refused(const char *start, const char *part, int count, const char *end,
                                       const char *cause)
{
    g_autoptr(GString) text = g_string_new(start);
    g_auto(GStrv) pieces = g_strsplit(part, "%d", 2);
    for (int i = 0; i < count; i++) {
        g_string_append(text, pieces[0]);
        if (pieces[1])
            g_string_append_printf(text, "%d%s", i, pieces[1]);
    }
    assert_refused(g_string_append(text, end)->str, cause);
}

START_TEST(large_files_meet_limits)
{
    assert_repeated_is_refused("<platform version='4.1'>", "<zone id='z%d' routing='Full'>", 40, "",
                               "nest deeper than the limit of 32");
    assert_repeated_is_refused("", "<a/>", PLATFORM_MAX_TAGS + 1, "", "more tags than the limit");
    assert_repeated_is_refused("<platform version='4.1'><zone routing='Full' id='", "z", 256, "'/></platform>",
                               "id of <zone>: longer than the limit of 255 bytes");
    assert_repeated_is_refused("<platform version='4.1'><zone id='z' routing='Floyd'>", HOST("h%d"), 2049,
                               "</zone></platform>", "2049 members are past the limit of 2048 for Floyd routing");
    ck_assert_int_eq(truncate("p.xml", PLATFORM_MAX_FILE_BYTES + 1), 0);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(topology_load("p.xml", &error));
    assert_error_has(error, "p.xml: the file is larger than the limit of 64 MiB");
}

static const char *const entities[][2] = {
    {"<!DOCTYPE platform SYSTEM 'other'>" CLEAN, NULL},
    {"<!DOCTYPE platform [<!ENTITY e SYSTEM 'other'>]>" PLATFORM("&e;"), "p.xml:1: XML entities are not read"},
    {"<!DOCTYPE platform [<!ENTITY % e SYSTEM 'other'> %e;]>" CLEAN, "p.xml:1: XML entities are not read"},
    {"<!DOCTYPE platform [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]>" CLEAN, "p.xml:1: XML entities are not read"},
    {"<!DOCTYPE platform SYSTEM 'other'>" IN_ZONE(HOST("&e;")), "p.xml:3: Entity 'e' not defined"},
    {PLATFORM("<include file='other'/>"), "p.xml:2: <include> is no longer part of SimGrid's format"},
};

START_TEST(no_external_entity_is_opened)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    ck_assert_int_ge(inotify_add_watch(watcher, scratch_write("other", "<!ENTITY e 'c'>", -1), IN_OPEN), 0);
    if (entities[_i][1])
        assert_refused(entities[_i][0], entities[_i][1]);
    else
        load_text(NETWORK_PACKET, entities[_i][0]);
    char event[sizeof(struct inotify_event)];
    ck_assert_int_eq(read(watcher, event, sizeof event), -1);
    close(watcher);
}

#define ROUTED(routing, body) "<zone id='z' routing='" routing "'>" body "</zone>"
#define ALONE(name) "<zone id='z" name "' routing='Full'>" HOST(name) "</zone>"

/* SimGrid throws, aborts, crashes or never returns on these. */
static const char *const unrouted[] = {
    ROUTED("Full", HOST("a") HOST("b")),
    ROUTED("None", HOST("a") HOST("b")),
    ROUTED("Floyd", HOST("a") HOST("b") HOST("c") LINK ROUTE("a", "c")),
    ROUTED("Dijkstra", HOST("a") HOST("b") HOST("c") LINK ROUTE("a", "c")),
    ROUTED("Dijkstra", HOST("a") HOST("b") HOST("c") HOST("d") LINK ROUTE("a", "c") ROUTE("b", "d")),
    ROUTED("Full", ALONE("a") ALONE("b")),
    ROUTED("Dijkstra", ALONE("a") ALONE("b")),
    ROUTED("Vivaldi", ALONE("a") ALONE("b")),
    ROUTED("Cluster", ALONE("a") ALONE("b")),
};

START_TEST(missing_route_is_an_error)
{
    load(NETWORK_PACKET, unrouted[_i]);
    for (int attempt = 0; attempt < 2; attempt++) {
        g_autoptr(GError) error = NULL;
        ck_assert(!topology_route(topology, 0, 1, &(route_t){0}, &error));
        ck_assert_str_eq(error->message, "platform.xml:1: the zone 'z' has no route from 'a' to 'b'");
    }
}

START_TEST(shortest_routes_lead_through_routers)
{
    g_autofree char *xml = g_strdup_printf(
        ROUTED("%s", HOST("a") HOST("b") "<router id='r'/>" LINK "<link id='y' bandwidth='1GBps' latency='1us'/>" ROUTE(
                         "a", "r") "<route src='r' dst='b'><link_ctn id='y'/></route>"),
        _i ? "Dijkstra" : "Floyd");
    load(NETWORK_PACKET, xml);
    open_network(1);
    ck_assert_int_eq(time_alone(1, 0, 1000), 3500 * NS);
}

START_TEST(series_gives_work_and_its_end)
{
    /* Speed 1 for a second, then 0.5 and 0.25 in turn: 0.75 of work every 2 seconds. */
    g_autofree series_t *series = series_parse("1 0.5\n2 0.25\n", 2, "text", 1, NULL);
    const simtime_t second = SIMTIME_SECOND;
    assert_near(series_work(series, 1, 0, 1001 * second), 376 * second, 1e-9);
    assert_near(series_work(series, 1, 3 * second / 2, 5 * second / 2), 0.375 * second, 1e-9);
    assert_near(series_work_end(series, 1, 0, 376.25 * second), 1001.5 * second, 1e-9);
}

int main(void)
{
    TCase *cases = tcase_create("platform");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, saved_file_gives_the_clean_result, 0, G_N_ELEMENTS(savings));
    tcase_add_loop_test(cases, bad_file_is_refused_with_line_and_cause, 0, G_N_ELEMENTS(faults));
    tcase_add_test(cases, large_files_meet_limits);
    tcase_add_loop_test(cases, no_external_entity_is_opened, 0, G_N_ELEMENTS(entities));
    tcase_add_loop_test(cases, missing_route_is_an_error, 0, G_N_ELEMENTS(unrouted));
    tcase_add_loop_test(cases, shortest_routes_lead_through_routers, 0, 2);
    tcase_add_test(cases, series_gives_work_and_its_end);
    return unit_run("platform", cases);
}
