/* Changes to a platform, and what the network counts, against arithmetic. Most tests run under both models. */
#include "transfers.h"

#define LINE_RATE (MIB * BYTE)
/* 4 leaves of 4 hosts, and 2 spines. */
#define TREE CLUSTER("radical='0-15' lat='0.25us' topology='FAT_TREE' topo_parameters='2;4,4;1,2;1,1'")
/* The same star twice, which SimGrid routes: hosts a0 to a3 and b0 to b3. */
#define ROOM(name) "<cluster id='" name "' prefix='" name "' radical='0-3' speed='1Gf' bw='100Gbps' lat='0.25us'/>"
#define ROOMS \
    "<zone id='z' routing='Full'>" ROOM("a") ROOM( \
        "b") "<link id='hall' bandwidth='100Gbps' latency='0.5us' sharing_policy='SPLITDUPLEX'/>" \
             "<zoneRoute src='a' dst='b' gw_src='aa_router' gw_dst='bb_router'><link_ctn id='hall' direction='UP'/>" \
             "</zoneRoute></zone>"

#define open_with(per_host, ...) \
    do { \
        config.changes.overrides = (char *[]){__VA_ARGS__, NULL}; \
        open_network(per_host); \
    } while (0)

START_TEST(host_changes_its_own_links_alone)
{
    load(_i, TREE);
    open_with(1, "host.n5.bandwidth-scale=0.25", "host.n1[02].latency=1.25us");
    ck_assert_int_eq(time_alone(5, 0, MIB), US + 4 * LINE_RATE);
    ck_assert_int_eq(time_alone(0, 5, MIB), US + 4 * LINE_RATE);
    ck_assert_int_eq(time_alone(4, 0, MIB), US + LINE_RATE);
    ck_assert_int_eq(time_alone(10, 12, 0), 3 * US);
    ck_assert_int_eq(time_alone(11, 12, 0), 2 * US);
}

/* Every host of the first leaf sends to its like in another leaf, or in the same. */
static simtime_t time_from_first_leaf(int first_destination)
{
    simtime_t start = events->now;
    for (int host = 0; host < 4; host++)
        send(host, first_destination + (host + 1) % 4, MIB);
    return run() - start;
}

START_TEST(tier_changes_only_traffic_that_passes_it)
{
    load(_i, TREE);
    open_network(1);
    ck_assert_int_eq(time_from_first_leaf(4), US + 2 * LINE_RATE);
    open_with(1, "tier.2.bandwidth-scale=0.5");
    ck_assert_int_eq(time_from_first_leaf(4), US + 4 * LINE_RATE);
    ck_assert_int_eq(time_from_first_leaf(0), US / 2 + LINE_RATE);
    open_with(1, "tier.1.latency-scale=3", "tier.2.bandwidth=400Gbps");
    assert_near(time_from_first_leaf(4), 2 * US + LINE_RATE, 0.5);
}

START_TEST(link_by_name_is_the_whole_cable)
{
    load(_i, TREE);
    const char *const spellings[] = {"leaf 1 to spine 0", "spine 0 to leaf 1", "leaf-1-to-spine-0", "leaf_1_to_*_0"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *setting = g_strdup_printf("link.%s.bandwidth-scale=0.5", spellings[i]);
        open_with(1, setting);
        /* Even destinations are reached through spine 0. */
        ck_assert_int_eq(time_alone(4, 0, MIB), US + 2 * LINE_RATE);
        ck_assert_int_eq(time_alone(0, 4, MIB), US + 2 * LINE_RATE);
        ck_assert_int_eq(time_alone(4, 1, MIB), US + LINE_RATE);
        ck_assert_int_eq(time_alone(8, 0, MIB), US + LINE_RATE);
    }
}

START_TEST(last_value_counts_and_scales_multiply)
{
    load(_i, STAR);
    config.changes.bandwidth_scale = 0.5;
    open_with(1, "link.c_link_0.bandwidth-scale=0.1", "tier.1.bandwidth=1Gbps", "link.c_link_0.bandwidth-scale=0.5",
              "host.n?.bandwidth=200Gbps", "link.c_link_1_UP.bandwidth-scale=0.25");
    ck_assert_int_eq(time_alone(2, 3, MIB), US + LINE_RATE);
    ck_assert_int_eq(time_alone(2, 0, MIB), US + 2 * LINE_RATE);
    ck_assert_int_eq(time_alone(1, 2, MIB), US + 4 * LINE_RATE);
    ck_assert_int_eq(time_alone(2, 1, MIB), US + LINE_RATE);
}

START_TEST(routes_show_the_tiers_of_an_irregular_platform)
{
    load(_i, ROOMS);
    open_with(1, "tier.2.bandwidth-scale=0.5", "host.a1.bandwidth-scale=0.25", "link.b3 to b.latency=1.25us");
    ck_assert_int_eq(time_alone(0, 2, MIB), US / 2 + LINE_RATE);
    ck_assert_int_eq(time_alone(4, 0, MIB), US + 2 * LINE_RATE);
    ck_assert_int_eq(time_alone(0, 1, MIB), US / 2 + 4 * LINE_RATE);
    ck_assert_int_eq(time_alone(0, 7, 0), 2 * US);
    open_with(1, "link.hall.latency-scale=3");
    ck_assert_int_eq(time_alone(4, 0, 0), 2 * US);
}

START_TEST(two_nics_double_injection)
{
    load(_i % 2, _i / 2 ? ROOMS : TREE);
    config.message_gap = 10 * NS;
    config.atomic_gap = 50 * NS;
    for (int nics = 1; nics <= 2; nics++) {
        config.changes.nics = nics;
        open_network(2);
        send(0, 2, MIB);
        send(1, 4, MIB);
        assert_near(run(), 0.5 * US + 2.0 * LINE_RATE / nics, 0.01);

        open_network(2);
        for (int i = 0; i <= 1000; i++)
            send(0, 2, 0);
        ck_assert_int_eq(run(), US / 2 + 10 * US / nics);

        open_network(2);
        network_reserve_atomics(network, 0, 10);
        ck_assert_int_eq(network_reserve_atomics(network, 1, 10), US / nics);
    }
}

START_TEST(rails_copy_the_switches_too_and_nics_do_not)
{
    load(_i, TREE);
    config.changes.nics = 2;
    open_network(1);
    ck_assert_int_eq(time_from_first_leaf(4), US + 2 * LINE_RATE);
    config.changes.nics = 1;
    config.changes.rails = 2;
    open_network(1);
    ck_assert_int_eq(time_from_first_leaf(4), US + LINE_RATE);
    config.changes.rails = 1;
    open_with(1, "host.n0.nics=3");
    for (int host = 1; host <= 3; host++)
        send(host, 0, MIB);
    assert_near(run(), US / 2 + LINE_RATE, 1);
}

START_TEST(jobs_share_a_bottleneck_and_are_counted_apart)
{
    load(_i, ROOMS);
    config.first_background = 2;
    open_network(1);
    const message_t *foreground = send(0, 4, 4 * MIB);
    send(2, 6, 4 * MIB);
    run();
    assert_near(foreground->arrived, 8 * LINE_RATE, 1);

    int count, shared = 0;
    g_autofree link_usage_t *links = network_link_usage(network, &count);
    ck_assert_int_eq(count, 5);
    for (const link_usage_t *link = links; link < links + count; link++) {
        if (!link->bytes || !link->background_bytes)
            continue;
        shared++;
        ck_assert_str_eq(link->name, "hall_UP");
        ck_assert_int_eq(link->tier, 2);
        ck_assert_int_eq(link->background_busy, 4 * LINE_RATE);
    }
    ck_assert_int_eq(shared, 1);
    ck_assert_int_eq(network_nic_usage(network, 0).bytes_sent, 4 * MIB);
    assert_near(network_nic_usage(network, 0).queued, 4 * LINE_RATE, 1);
}

START_TEST(limiters_of_switches_bound_a_leaf)
{
    load(_i, CLUSTER("radical='0-15' lat='0.25us' topology='FAT_TREE' topo_parameters='2;4,4;1,2;1,1' "
                     "limiter_link='200Gbps'"));
    open_network(1);
    assert_near(time_from_first_leaf(0), 2 * LINE_RATE, 1);
    open_with(1, "link.leaf 0 limiter.bandwidth-scale=0.5");
    assert_near(time_from_first_leaf(0), 4 * LINE_RATE, 1);
}

START_TEST(speed_of_named_hosts)
{
    load(NETWORK_PACKET, STAR);
    open_with(1, "host.n1*.speed-scale=0.5", "host.n15.speed=8Gf");
    ck_assert_double_eq(network_host_speed(network, 0), 1e9);
    ck_assert_double_eq(network_host_speed(network, 1), 0.5e9);
    ck_assert_double_eq(network_host_speed(network, 15), 4e9);
}

static const char *const refusals[][2] = {
    {"host.n16.bandwidth-scale=2", "host.n16.bandwidth-scale=2: the platform has no host 'n16'; its first is 'n0'"},
    {"host.x*.speed=1Gf", "no host 'x*'"},
    {"link.leaf 4 to spine 0.latency=1us", "no link 'leaf 4 to spine 0'"},
    {"tier.3.latency=1us", "the platform has 2 tiers"},
    {"tier.0.latency=1us", "a tier is a number from 1"},
    {"tier.1.speed=1Gf", "'speed' is none of bandwidth, bandwidth-scale, latency, latency-scale"},
    {"tier.1.bandwidth=100", "has no unit"},
    {"tier.1.bandwidth-scale=0", "bandwidth-scale must be from"},
    {"host.n0.nics=1.5", "a whole number"},
    {"host.latency=1us", "expected a key such as"},
};

START_TEST(change_that_cannot_apply_is_refused)
{
    load(NETWORK_PACKET, TREE);
    config.changes.overrides = (char *[]){(char *)refusals[_i][0], NULL};
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(network_new(topology, &config, NULL, NULL, 0, &error));
    config.changes.overrides = NULL;
    assert_error_has(error, refusals[_i][1]);
}

int main(void)
{
    TCase *cases = tcase_create("changes");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    const TTest *under_both[] = {
        host_changes_its_own_links_alone,
        tier_changes_only_traffic_that_passes_it,
        link_by_name_is_the_whole_cable,
        last_value_counts_and_scales_multiply,
        routes_show_the_tiers_of_an_irregular_platform,
        rails_copy_the_switches_too_and_nics_do_not,
        limiters_of_switches_bound_a_leaf,
        jobs_share_a_bottleneck_and_are_counted_apart,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(under_both); i++)
        tcase_add_loop_test(cases, under_both[i], NETWORK_PACKET, NETWORK_FLOW + 1);
    tcase_add_loop_test(cases, two_nics_double_injection, 0, 4);
    tcase_add_test(cases, speed_of_named_hosts);
    tcase_add_loop_test(cases, change_that_cannot_apply_is_refused, 0, G_N_ELEMENTS(refusals));
    return unit_run("changes", cases);
}
