/* Adaptive routing against arithmetic. */
#include "transfers.h"

#define LINE_RATE (MIB * BYTE)

static const blueprint_t two_levels = {WIRING_FAT_TREE, .hosts = 256, .radix = 32};
static const blueprint_t three_levels = {WIRING_FAT_TREE, .hosts = 128, .radix = 8};
/* 9 groups of 4 routers with 2 hosts, and one cable between any two groups. */
static const blueprint_t dragonfly = {WIRING_DRAGONFLY, .hosts = 72, .radix = 7};

/* Each host sends 1 MiB. */
static simtime_t time_permutation(net_routing_t routing, const int *destinations, int hosts)
{
    config.routing = routing;
    open_network(1);
    for (int host = 0; host < hosts; host++)
        if (destinations[host] != host)
            send(host, destinations[host], MIB);
    return run();
}

static int *shift(int hosts, int distance)
{
    int *destinations = g_new(int, hosts);
    for (int host = 0; host < hosts; host++)
        destinations[host] = (host + distance) % hosts;
    return destinations;
}

START_TEST(colliding_permutation_reaches_line_rate)
{
    load_generated(NETWORK_PACKET, two_levels);
    /* Host i of leaf l sends to host l of leaf i, so the 15 that leave a leaf all take spine l. */
    int destinations[256];
    for (int host = 0; host < 256; host++)
        destinations[host] = host % 16 * 16 + host / 16;
    assert_near(time_permutation(ROUTING_STATIC, destinations, 256), 15 * LINE_RATE, 1);
    assert_near(time_permutation(ROUTING_ADAPTIVE, destinations, 256), LINE_RATE, 15);
}

START_TEST(random_permutations_reach_line_rate)
{
    const blueprint_t *tree = _i % 2 ? &three_levels : &two_levels;
    load_generated(NETWORK_PACKET, *tree);
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autofree int *destinations = shift(tree->hosts, 0);
    for (int host = 1; host < tree->hosts; host++) {
        int other = g_rand_int_range(random, 0, host + 1);
        destinations[host] = destinations[other];
        destinations[other] = host;
    }
    ck_assert_int_ge(time_permutation(ROUTING_STATIC, destinations, tree->hosts), 2 * LINE_RATE);
    assert_near(time_permutation(ROUTING_ADAPTIVE, destinations, tree->hosts), LINE_RATE, 15);
}

START_TEST(traffic_that_does_not_collide_loses_nothing)
{
    load_generated(NETWORK_PACKET, _i ? three_levels : two_levels);
    int hosts = _i ? 128 : 256;
    g_autofree int *destinations = shift(hosts, hosts / 2);
    /* The 4 or 6 links of 300 ns. */
    ck_assert_int_eq(time_permutation(ROUTING_ADAPTIVE, destinations, hosts), LINE_RATE + (4 + 2 * _i) * 300 * NS);
}

START_TEST(parallel_cables_are_used)
{
    load(NETWORK_PACKET, CLUSTER("radical='0-15' lat='0.3us' topology='FAT_TREE' topo_parameters='2;4,4;1,1;1,4'"));
    /* Two hosts of a leaf send to hosts whose numbers are equal modulo 4, so over the same cable. */
    const int destinations[] = {4, 8};
    assert_near(time_permutation(ROUTING_STATIC, destinations, 2), 2 * LINE_RATE, 1);
    assert_near(time_permutation(ROUTING_ADAPTIVE, destinations, 2), LINE_RATE, 15);
}

START_TEST(bad_cable_is_avoided)
{
    load_generated(NETWORK_PACKET, two_levels);
    config.changes.overrides = (char *[]){"link.leaf 0 to spine 1.bandwidth-scale=0.01", NULL};
    open_network(1);
    ck_assert_int_eq(time_alone(0, 17, MIB), 100 * LINE_RATE + 1200 * NS);
    config.routing = ROUTING_ADAPTIVE;
    open_network(1);
    ck_assert_int_eq(time_alone(0, 17, MIB), LINE_RATE + 1200 * NS);
}

START_TEST(dragonfly_takes_detours_when_each_group_sends_to_the_next)
{
    if (_i)
        load(NETWORK_PACKET,
             CLUSTER("radical='0-63' lat='0.3us' topology='DRAGONFLY' topo_parameters='8,1;1,1;8,1;1'"));
    else
        load_generated(NETWORK_PACKET, dragonfly);
    int groups = _i ? 8 : 9;
    g_autofree int *destinations = shift(8 * groups, 8);
    /* A group's 8 hosts share one cable. */
    assert_near(time_permutation(ROUTING_STATIC, destinations, 8 * groups), 8 * LINE_RATE, 1);
    /* A detour takes two global cables, so the others add half their number to the direct one. */
    double best = 8 * LINE_RATE / (1 + (groups - 2) / 2.0);
    simtime_t time = time_permutation(ROUTING_ADAPTIVE, destinations, 8 * groups);
    ck_assert_double_ge(time, best);
    ck_assert_double_le(time, 1.5 * best);
}

START_TEST(dragonfly_takes_detours_inside_a_group)
{
    load(NETWORK_PACKET, CLUSTER("radical='0-31' lat='0.3us' topology='DRAGONFLY' topo_parameters='1,1;1,1;8,1;4'"));
    /* The four hosts of one router send to those of the next. */
    g_autofree int *destinations = shift(32, 4);
    assert_near(time_permutation(ROUTING_STATIC, destinations, 4), 4 * LINE_RATE, 1);
    assert_near(time_permutation(ROUTING_ADAPTIVE, destinations, 4), LINE_RATE, 15);
}

START_TEST(idle_dragonfly_takes_the_minimal_route)
{
    load_generated(NETWORK_PACKET, dragonfly);
    simtime_t times[72];
    for (net_routing_t routing = ROUTING_STATIC; routing <= ROUTING_ADAPTIVE; routing++) {
        config.routing = routing;
        open_network(1);
        for (int host = 1; host < 72; host++) {
            simtime_t time = time_alone(0, host, 100000);
            ck_assert(routing == ROUTING_STATIC || time == times[host]);
            times[host] = time;
        }
    }
}

START_TEST(pairs_keep_their_order)
{
    const char *const clusters[] = {
        CLUSTER("radical='0-15' lat='0.3us' topology='FAT_TREE' topo_parameters='3;4,2,2;1,2,2;1,1,2'"),
        CLUSTER("radical='0-35' lat='0.3us' topology='DRAGONFLY' topo_parameters='3,1;2,1;3,1;2' "
                "limiter_link='150Gbps' sharing_policy='SHARED'")};
    load(NETWORK_PACKET, clusters[_i]);
    config.routing = ROUTING_ADAPTIVE;
    open_network(1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t sent = 0, received = 0;
    for (int i = 0; i < 20000; i++) {
        int64_t bytes = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 0, 16));
        send_at(i * 30 * NS, g_rand_int_range(random, 0, 8), 8 + g_rand_int_range(random, 0, 8), bytes);
        sent += bytes;
    }
    run();
    int last_position[8][16] = {0};
    for (guint i = 0; i < messages->len; i++) {
        const message_t *message = messages->pdata[i];
        int *last = &last_position[message->transfer.ends.source][message->transfer.ends.destination];
        if (message->position < *last)
            ck_abort_msg("message %u overtook another", i);
        *last = message->position;
    }
    for (int host = 8; host < 16; host++)
        received += network_nic_usage(network, host).bytes_received;
    ck_assert_int_eq(received, sent);
}

static void assert_refused(const char *cause)
{
    g_autoptr(GError) error = NULL;
    config.routing = ROUTING_ADAPTIVE;
    ck_assert_ptr_null(network_new(topology, &config, NULL, NULL, 0, &error));
    assert_error_has(error, cause);
}

START_TEST(refused_where_it_is_not_modelled)
{
    load(NETWORK_PACKET, TWO_HOSTS "</zone>");
    assert_refused("needs a fat tree or a dragonfly, and platform.xml is neither");
    load_generated(NETWORK_PACKET, (blueprint_t){WIRING_TORUS, .hosts = 8});
    assert_refused("platform.xml is a torus of 2 x 2 x 2");
    load_generated(NETWORK_FLOW, two_levels);
    assert_refused("needs net.model=packet");
}

int main(void)
{
    TCase *cases = tcase_create("adaptive");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_test(cases, colliding_permutation_reaches_line_rate);
    tcase_add_loop_test(cases, random_permutations_reach_line_rate, 0, 6);
    tcase_add_loop_test(cases, traffic_that_does_not_collide_loses_nothing, 0, 2);
    tcase_add_test(cases, parallel_cables_are_used);
    tcase_add_test(cases, bad_cable_is_avoided);
    tcase_add_loop_test(cases, dragonfly_takes_detours_when_each_group_sends_to_the_next, 0, 2);
    tcase_add_test(cases, dragonfly_takes_detours_inside_a_group);
    tcase_add_test(cases, idle_dragonfly_takes_the_minimal_route);
    tcase_add_loop_test(cases, pairs_keep_their_order, 0, 2);
    tcase_add_test(cases, refused_where_it_is_not_modelled);
    return unit_run("adaptive", cases);
}
