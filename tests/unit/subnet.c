/* The routes of imported networks against arithmetic. */
#include "imported.h"
#include "transfers.h"

#include "network/simgrid.h"
#include "platform/subnet.h"

#define LINE_RATE (MIB * BYTE)
#define FOUR_LEAVES \
    "SwitchName=l0 Nodes=n[0-3]\nSwitchName=l1 Nodes=n[4-7]\nSwitchName=l2 Nodes=n[8-11]\nSwitchName=l3 " \
    "Nodes=n[12-15]\n"
#define TWO_RAILS "SwitchName=rail0 Nodes=a,b\nSwitchName=rail1 Nodes=a,b\nSwitchName=top Switches=rail[0-1]\n"
#define ONE_TOP FOUR_LEAVES "SwitchName=top Switches=l[0-3]\n"

/* Both are full trees: under four spines, and under one switch with four parallel cables from each leaf. */
static const char *const full_trees[] = {FOUR_LEAVES "SwitchName=s0 Switches=l[0-3]\nSwitchName=s1 Switches=l[0-3]\n"
                                                     "SwitchName=s2 Switches=l[0-3]\nSwitchName=s3 Switches=l[0-3]\n",
                                         ONE_TOP};

static GString *import(const char *text, import_request_t request)
{
    g_autofree char *said = NULL;
    GString *xml = import_text(text, request, &said);
    ck_assert_msg(xml, "%s", said);
    return xml;
}

static void load_imported(const char *text, import_request_t request)
{
    g_autoptr(GString) xml = import(text, request);
    load_text(NETWORK_PACKET, xml->str);
}

/* Four pods of four leaves and four spines, under 16 cores. Each pod names its spines in another order. */
static void load_three_levels(const char *routing)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 16; i++) {
        g_string_append_printf(text, "SwitchName=l%d Nodes=n[%d-%d]\n", i, 4 * i, 4 * i + 3);
        g_string_append_printf(text, "SwitchName=s%d Switches=l[%d-%d]\n", i, i / 4 * 4, i / 4 * 4 + 3);
        g_string_append_printf(text, "SwitchName=c%d Switches=s[%d,%d,%d,%d]\n", i, i / 4, 4 + (i / 4 + 1) % 4,
                               8 + (i / 4 + 2) % 4, 12 + (i / 4 + 3) % 4);
    }
    load_imported(text->str, (import_request_t){.routing = routing});
}

/* Each host sends 1 MiB to the one that is `distance` further on, or with 0 to its place in a transposed square. */
static simtime_t time_exchange(net_routing_t routing, int distance)
{
    int hosts;
    topology_hosts(topology, &hosts);
    config.routing = routing;
    open_network(1);
    for (int host = 0, side = hosts == 16 ? 4 : 8; host < hosts; host++) {
        int destination = distance ? (host + distance) % hosts : host % side * side + host / side;
        if (destination != host)
            send(host, destination, MIB);
    }
    return run();
}

START_TEST(no_shift_collides_in_two_levels)
{
    load_imported(full_trees[_i % 2], (import_request_t){.routing = subnet_routing_names[_i / 2]});
    for (int distance = 1; distance < 16; distance++)
        ck_assert_int_eq(time_exchange(ROUTING_STATIC, distance), LINE_RATE + 4 * 300 * NS);
}

START_TEST(colliding_permutation_reaches_line_rate_adaptively)
{
    load_imported(full_trees[_i % 2], (import_request_t){.routing = subnet_routing_names[_i / 2]});
    /* The three that leave leaf l go to host l of the others, so over the same cable. */
    assert_near(time_exchange(ROUTING_STATIC, 0), 3 * LINE_RATE, 1);
    assert_near(time_exchange(ROUTING_ADAPTIVE, 0), LINE_RATE, 15);
    ck_assert_int_eq(time_exchange(ROUTING_ADAPTIVE, 8), LINE_RATE + 4 * 300 * NS);
}

START_TEST(taper_and_uplinks_bound_what_leaves_a_leaf)
{
    load_imported(ONE_TOP, (import_request_t){.plan.taper = 2});
    assert_near(time_exchange(ROUTING_STATIC, 4), 2 * LINE_RATE, 1);
    load_imported(ONE_TOP, (import_request_t){.plan.uplinks = 1});
    assert_near(time_exchange(ROUTING_STATIC, 4), 4 * LINE_RATE, 1);
    assert_near(time_exchange(ROUTING_ADAPTIVE, 4), 4 * LINE_RATE, 1);
}

START_TEST(ftree_lets_no_shift_collide_in_three_levels)
{
    load_three_levels("ftree");
    for (int distance = 1; distance < 64; distance += 6)
        ck_assert_int_eq(time_exchange(ROUTING_STATIC, distance), LINE_RATE + 6 * 300 * NS);
}

START_TEST(minhop_uses_one_core_of_each_spine)
{
    load_three_levels("minhop");
    /* A leaf sends host d to its spine d mod 4. That spine deals out all hosts in the same way, also those that never
     * come to it, and so sends all that do to one core. */
    assert_near(time_exchange(ROUTING_STATIC, 16), 4 * LINE_RATE, 1);
    assert_near(time_exchange(ROUTING_ADAPTIVE, 16), LINE_RATE, 15);
}

/* How many hosts are reached from the first one over each cable up from its leaf, in falling order. */
static char *count_uplinks(void)
{
    int hosts, counts[256] = {0};
    topology_hosts(topology, &hosts);
    for (int host = 1; host < hosts; host++) {
        route_t route;
        ck_assert(topology_route(topology, 0, host, &route, NULL));
        counts[route.links[1]] += route.count > 2;
    }
    GString *text = g_string_new(NULL);
    for (int count = hosts; count > 0; count--)
        for (size_t link = 0; link < G_N_ELEMENTS(counts); link++)
            if (counts[link] == count)
                g_string_append_printf(text, "%d ", count);
    return g_string_free(text, FALSE);
}

START_TEST(cables_that_are_left_share_the_load_of_a_missing_one)
{
    load_imported(FOUR_LEAVES "SwitchName=s0 Switches=l[0-3]\nSwitchName=s1 Switches=l[0-3]\n"
                              "SwitchName=s2 Switches=l[0-3]\nSwitchName=s3 Switches=l[1-3]\n",
                  (import_request_t){.routing = subnet_routing_names[_i], .plan.uplinks = 1});
    g_autofree char *counts = count_uplinks();
    ck_assert_str_eq(counts, "4 4 4 ");
}

START_TEST(hosts_that_are_left_out_leave_the_others_spread)
{
    load_imported(full_trees[0], (import_request_t){.routing = subnet_routing_names[_i], .hosts = "n[0-7]"});
    ck_assert_int_eq(time_exchange(ROUTING_STATIC, 4), LINE_RATE + 4 * 300 * NS);
}

START_TEST(slow_parallel_cable_is_avoided_adaptively)
{
    load_imported(ONE_TOP, (import_request_t){0});
    config.changes.overrides = (char *[]){"link.l0/2.bandwidth-scale=0.1", NULL};
    open_network(1);
    ck_assert_int_eq(time_alone(0, 4, MIB), LINE_RATE + 1200 * NS);
    ck_assert_int_eq(time_alone(0, 5, MIB), 10 * LINE_RATE + 1200 * NS);
    config.routing = ROUTING_ADAPTIVE;
    open_network(1);
    ck_assert_int_eq(time_alone(0, 5, MIB), LINE_RATE + 1200 * NS);
    /* By its ends, a change is of all four. */
    config.changes.overrides = (char *[]){"link.top-to-l0.bandwidth-scale=0.1", NULL};
    config.routing = ROUTING_STATIC;
    open_network(1);
    for (int host = 4; host < 8; host++)
        ck_assert_int_eq(time_alone(0, host, MIB), 10 * LINE_RATE + 1200 * NS);
}

START_TEST(ranks_take_their_hosts_ports_in_turn)
{
    load_imported(TWO_RAILS, (import_request_t){0});
    config.model = _i == 2 ? NETWORK_FLOW : NETWORK_PACKET;
    config.routing = _i == 1 ? ROUTING_ADAPTIVE : ROUTING_STATIC;
    open_network(4);
    /* Along a rail, and from one to the other. */
    ck_assert_int_eq(time_alone(1, 5, 0), 2 * 300 * NS);
    ck_assert_int_eq(time_alone(0, 5, 0), 4 * 300 * NS);
    open_network(4);
    for (int rank = 0; rank < 4; rank++)
        send(rank, 4 + rank, MIB);
    assert_near(run(), 2 * LINE_RATE, 1);
}

START_TEST(only_ports_in_use_add_to_the_message_rate)
{
    load_imported(TWO_RAILS, (import_request_t){0});
    config.message_gap = US;
    open_network(_i);
    for (int message = 0; message < 1000; message++)
        send(message % _i, _i + message % _i, 0);
    assert_near(run(), (_i == 1 ? 1000 : 500) * US, 1);
}

static double random_delay(const traffic_t *traffic, uint32_t way, G_GNUC_UNUSED double lead)
{
    return (double)((way + 1) * traffic->random % 97);
}

enum { HOSTS = 12, NODES = HOSTS + 10 };

static void assert_shortest(const wiring_t *wiring, const uint32_t *ways, int count, int source, int destination,
                            int distances[NODES][NODES])
{
    ck_assert_int_le(count, wiring->longest);
    for (int hop = 0; hop < count; hop++) {
        ck_assert_int_eq(wiring_origin(wiring, ways[hop]), source);
        source = wiring_origin(wiring, ways[hop] ^ 1);
    }
    ck_assert_int_eq(source, destination);
    ck_assert_int_eq(count - 2, distances[wiring_origin(wiring, ways[1])][wiring_origin(wiring, ways[count - 1])]);
}

/* Each switch has up to three cables to earlier ones. In a tree, only even ones have hosts, and cables join an even one
 * and an odd one. */
static wiring_t *wire_at_random(GRand *random, bool is_tree, int distances[NODES][NODES])
{
    wiring_t *wiring = wiring_new(HOSTS);
    for (int node = 0; node < NODES; node++) {
        wiring_add_switch(wiring, "%d", node);
        for (int other = 0; other < NODES; other++)
            distances[node][other] = node == other ? 0 : NODES;
        if (node < HOSTS)
            wiring_add_cable(wiring, node, g_rand_int_range(random, HOSTS, NODES) & ~(int)is_tree, 0, 1);
    }
    for (int node = HOSTS + 1; node < NODES; node++) {
        for (int cables = g_rand_int_range(random, 1, 4); cables > 0; cables--) {
            int other = g_rand_int_range(random, HOSTS, node);
            other += is_tree && (node - other) % 2 == 0;
            wiring_add_cable(wiring, node, other, 0, 1);
            distances[node][other] = distances[other][node] = 1;
        }
    }
    for (int via = HOSTS; via < NODES; via++)
        for (int from = HOSTS; from < NODES; from++)
            for (int to = HOSTS; to < NODES; to++)
                distances[from][to] = MIN(distances[from][to], distances[from][via] + distances[via][to]);
    return wiring;
}

START_TEST(all_routes_are_shortest_in_any_network)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int distances[NODES][NODES], ports[8 * NODES];
    wiring_t *wiring = wire_at_random(random, _i % 2, distances);
    for (size_t way = 0; way < G_N_ELEMENTS(ports); way++)
        ports[way] = g_rand_int_range(random, 1, 37);
    ck_assert(wiring_make_subnet(wiring, _i % 2 ? SUBNET_FTREE : SUBNET_MINHOP, ports, NULL));
    for (int pair = 0; pair < HOSTS * HOSTS; pair++) {
        int source = pair / HOSTS, destination = pair % HOSTS;
        if (source == destination)
            continue;
        uint32_t ways[NODES];
        int count = wiring->route(wiring, source, destination, ways);
        assert_shortest(wiring, ways, count, source, destination, distances);
        count = wiring->adapt(wiring, &(traffic_t){random_delay, g_rand_int(random)}, source, destination, ways, count);
        assert_shortest(wiring, ways, count, source, destination, distances);
    }
    wiring_free(wiring);
}

/* In a line of switches, some routes are too long to be kept, and some of the others compete for one place. */
START_TEST(routes_stay_right_when_they_are_asked_for_again)
{
    enum { LENGTH = 60 };
    wiring_t *wiring = wiring_new(LENGTH);
    for (int node = 0; node < 2 * LENGTH; node++)
        wiring_add_switch(wiring, "%d", node);
    for (int host = 0; host < LENGTH; host++) {
        wiring_add_cable(wiring, host, LENGTH + host, 0, 1);
        if (host > 0)
            wiring_add_cable(wiring, LENGTH + host, LENGTH + host - 1, 0, 1);
    }
    ck_assert(wiring_make_subnet(wiring, SUBNET_MINHOP, (int[4 * LENGTH]){0}, NULL));
    int wrong = 0;
    for (int pair = 0; pair < 2 * LENGTH * LENGTH; pair++) {
        int at = pair / LENGTH % LENGTH, destination = pair % LENGTH;
        uint32_t ways[LENGTH + 1];
        int count = wiring->route(wiring, at, destination, ways);
        wrong += count != abs(at - destination) + 2;
        for (int hop = 0; hop < count; at = wiring_origin(wiring, ways[hop++] ^ 1))
            wrong += wiring_origin(wiring, ways[hop]) != at;
        wrong += at != destination;
    }
    ck_assert_int_eq(wrong, 0);
    wiring_free(wiring);
}

START_TEST(simgrid_loads_an_imported_platform)
{
    g_autoptr(GString) xml = import(ONE_TOP, (import_request_t){0});
    load_text(NETWORK_PACKET, xml->str);
    platform_t as_written = *topology_platform(topology);
    as_written.xml = xml;
    const simgrid_t *simgrid = simgrid_open(&as_written, NULL);
    ck_assert_ptr_nonnull(simgrid);
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    ck_assert(simgrid->route(simgrid->find_host("n0"), simgrid->find_host("n15"), links, &(double){0}));
    ck_assert_int_eq(links->len, 4);
}

/* What to replace in the platform, with what, and the cause. */
static const char *const edits[][3] = {
    {"\"ftree\"", "\"updn\"", "rmasim.routing: 'updn' is neither ftree nor minhop"},
    {"<prop id=\"rmasim.routing\" value=\"ftree\"/>", "", "'rmasim.beside' belongs in a <link> of a zone that begins"},
    {"value=\"l0/1\"", "value=\"l9/1\"", "no <route> passes the link 'l9/1'"},
    {"<route src=\"n0\"", "<route symmetrical=\"NO\" src=\"n0\"", "a route must be symmetrical"},
    {"<link_ctn id=\"n1/1\"", "<link_ctn id=\"n0/1\"", "the link 'n0/1' is a cable, and already on another route"},
    {"src=\"n0\" dst=\"l0\"", "src=\"n0\" dst=\"n1\"", "a cable joins 'n0' and 'n1'"},
    {"src=\"l0\" dst=\"top\"", "src=\"l0\" dst=\"l1\"", "ftree needs a tree, but a cable joins 'l0' and 'l1'"},
    {"<router ", "<host id=\"x\" speed=\"1f\"/><router ", "the host 'x' has no cable"},
    {"<router ", "<router id=\"x\"/><router ", "leads through switches from 'l0' to 'x'"},
    {"\"></link>", "\"><prop id=\"rmasim.ports\" value=\"1\"/></link>", "'1' is not two numbers"},
};

START_TEST(faulty_edit_is_refused)
{
    g_autoptr(GString) xml = import(ONE_TOP, (import_request_t){0});
    ck_assert_int_eq(g_string_replace(xml, edits[_i][0], edits[_i][1], 1), 1);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(platform_parse("p.xml", xml->str, xml->len, &error));
    assert_error_has(error, edits[_i][2]);
}

int main(void)
{
    TCase *cases = tcase_create("subnet");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, no_shift_collides_in_two_levels, 0, 4);
    tcase_add_loop_test(cases, colliding_permutation_reaches_line_rate_adaptively, 0, 4);
    tcase_add_test(cases, taper_and_uplinks_bound_what_leaves_a_leaf);
    tcase_add_test(cases, ftree_lets_no_shift_collide_in_three_levels);
    tcase_add_test(cases, minhop_uses_one_core_of_each_spine);
    tcase_add_loop_test(cases, cables_that_are_left_share_the_load_of_a_missing_one, 0, SUBNET_ROUTINGS);
    tcase_add_loop_test(cases, hosts_that_are_left_out_leave_the_others_spread, 0, SUBNET_ROUTINGS);
    tcase_add_test(cases, slow_parallel_cable_is_avoided_adaptively);
    tcase_add_loop_test(cases, ranks_take_their_hosts_ports_in_turn, 0, 3);
    tcase_add_loop_test(cases, only_ports_in_use_add_to_the_message_rate, 1, 3);
    tcase_add_loop_test(cases, all_routes_are_shortest_in_any_network, 0, 20);
    tcase_add_test(cases, routes_stay_right_when_they_are_asked_for_again);
    tcase_add_test(cases, simgrid_loads_an_imported_platform);
    tcase_add_loop_test(cases, faulty_edit_is_refused, 0, G_N_ELEMENTS(edits));
    return unit_run("subnet", cases);
}
