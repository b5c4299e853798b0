/* Times on the network against arithmetic. Each test runs under both models. */
#include "transfers.h"

START_TEST(idle_route_takes_latency_and_size)
{
    load(_i, STAR);
    open_network(1);
    const int64_t sizes[] = {0, 1, 8, 4096, 4097, 100000, MIB, 64 * MIB};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        simtime_t start = events->now;
        const message_t *message = send(0, 1, sizes[i]);
        ck_assert_int_eq(run() - start, US + sizes[i] * BYTE);
        ck_assert_int_eq(message->sent - start, sizes[i] * BYTE);
        ck_assert_int_eq(message->transfer.queued, 0);
    }
}

START_TEST(narrowest_link_decides_however_long_the_route)
{
    load(_i, TWO_HOSTS "<link id='x' bandwidth='10GBps' latency='3ms'/><link id='y' bandwidth='3GBps' latency='1us'/>"
                       "<link id='w' bandwidth='20GBps'/><route src='a' dst='b'><link_ctn id='x'/><link_ctn id='y'/>"
                       "<link_ctn id='w'/></route></zone>");
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, 30), 3001 * US + 10 * NS);
    ck_assert_int_eq(time_alone(1, 0, 30000000), 13001 * US);
}

START_TEST(small_transfers_pipeline)
{
    load(_i, STAR);
    open_network(1);
    for (int i = 0; i < 4999; i++)
        send(0, 1, 8);
    const message_t *last = send(0, 1, 8);
    ck_assert_int_eq(run(), US + 5000 * 8 * BYTE);
    ck_assert_int_eq(last->transfer.queued, 4999 * 8 * BYTE);
}

START_TEST(incast_fills_and_shares_the_bottleneck)
{
    load(_i, STAR);
    for (int large = 0; large <= 8; large += 4) {
        open_network(1);
        const message_t *last[9];
        for (int source = 1; source <= 8; source++)
            for (int64_t size = source <= large ? MIB : 1024, left = MIB; left > 0; left -= size)
                last[source] = send(source, 0, size);
        assert_near(run(), US + 8 * MIB * BYTE, 0.01);
        for (int source = 1; source <= 8; source++)
            assert_near(last[source]->arrived, 8 * MIB * BYTE, 5);
    }
}

START_TEST(ranks_of_a_host_share_its_link_and_take_turns)
{
    load(_i, STAR);
    open_network(2);
    const message_t *first = send(0, 2, MIB);
    send(1, 4, MIB);
    const message_t *small = send_at(10 * US, 0, 6, 8);
    assert_near(run(), US + 2 * MIB * BYTE, 0.01);
    assert_near(first->arrived, US + 2 * MIB * BYTE, 1);
    ck_assert_int_le(small->transfer.queued, 3 * 16384 * BYTE);
}

START_TEST(small_transfer_waits_for_one_packet_of_a_long_one)
{
    load(_i, STAR);
    open_network(1);
    const message_t *bulk = send(0, 1, MIB), *smalls[40];
    /* They leave the same host, or reach the same one. */
    for (int i = 0; i < 40; i++)
        smalls[i] = i % 2 ? send_at(i * 1900 * NS, 2, 1, 8) : send_at(i * 1900 * NS, 0, 3, 8);
    run();
    for (int i = 0; i < 40; i++)
        ck_assert_int_le(smalls[i]->transfer.queued, (4096 + 40 * 8) * BYTE);
    ck_assert_int_ge(bulk->transfer.queued, 19 * 8 * BYTE);
    ck_assert_int_le(bulk->transfer.queued, 40 * 8 * BYTE);
}

START_TEST(sharing_policies)
{
    load(_i, "<zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"
             "<host id='c' speed='1Gf'/><host id='d' speed='1Gf'/>"
             "<link id='shared' bandwidth='100Gbps' latency='1us'/>"
             "<link id='split' bandwidth='100Gbps' latency='1us' sharing_policy='SPLITDUPLEX'/>"
             "<link id='pipe' bandwidth='100Gbps' latency='1us' sharing_policy='FATPIPE'/>"
             "<route src='a' dst='b'><link_ctn id='shared'/></route>"
             "<route src='a' dst='c'><link_ctn id='split' direction='UP'/></route>"
             "<route src='a' dst='d'><link_ctn id='pipe'/></route></zone>");
    /* Four transfers, of two pairs each way. */
    const int in_series[] = {0, 4, 2, 1};
    for (int host = 1; host <= 3; host++) {
        open_network(2);
        for (int i = 0; i < 2; i++) {
            send(i, 2 * host + i, MIB);
            send(2 * host + i, i, MIB);
        }
        ck_assert_int_eq(run(), US + in_series[host] * MIB * BYTE);
    }
}

START_TEST(limiter_bounds_both_ways_together)
{
    load(_i, CLUSTER("radical='0-3' lat='0.5us' limiter_link='160Gbps'"));
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, MIB), US + MIB * BYTE);
    open_network(1);
    send(0, 1, 8 * MIB);
    send(2, 0, 8 * MIB);
    assert_near(run(), US + 16 * MIB * 50, 1);
}

START_TEST(torus_host_uses_its_links_at_once)
{
    load(_i, CLUSTER("radical='0-15' lat='1us' topology='TORUS' topo_parameters='4,4'"));
    open_network(1);
    for (const int *neighbour = (const int[]){1, 3, 4, 12, 0}; *neighbour; neighbour++)
        send(0, *neighbour, MIB);
    ck_assert_int_eq(run(), US + MIB * BYTE);
}

START_TEST(distance_is_latency_without_links)
{
    load(_i, "<zone id='z' routing='Vivaldi'><host id='a' speed='1Gf' coordinates='0 0 0'/>"
             "<host id='b' speed='1Gf' coordinates='3 -4 0'/></zone>");
    config.changes.latency_scale = 2;
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, MIB), 10000 * US);
}

START_TEST(nic_spaces_messages_and_atomics)
{
    load(_i, STAR);
    config.message_gap = 10 * NS;
    config.atomic_gap = 50 * NS;
    open_network(2);
    for (int i = 0; i < 1000; i++)
        send(i % 2, 2 + i % 7, 8);
    ck_assert_int_eq(run(), 999 * 10 * NS + US + 8 * BYTE);

    /* The gap hides behind transfers that take longer. */
    open_network(2);
    for (int i = 0; i < 100; i++)
        send(0, 2, 1000);
    ck_assert_int_eq(run(), US + 100000 * BYTE);

    open_network(2);
    ck_assert_int_eq(network_reserve_atomics(network, 0, 2), 100 * NS);
    ck_assert_int_eq(network_reserve_atomics(network, 1, 1), 150 * NS);
    ck_assert_int_eq(network_reserve_atomics(network, 2, 1), 50 * NS);
}

START_TEST(path_inside_a_host)
{
    load(_i, "<zone id='top' routing='Full'>"
             "<cluster id='c' prefix='c' radical='0' speed='1Gf' bw='1Gbps' lat='1us' loopback_bw='1GBps'/>" TWO_HOSTS
             "<link id='bus' bandwidth='2GBps' latency='30ns'/><route src='b' dst='b'><link_ctn id='bus'/></route>"
             "</zone></zone>");
    config.changes.latency_scale = config.changes.bandwidth_scale = 3;
    config.message_gap = US;
    open_network(2);
    ck_assert_int_eq(time_alone(0, 1, 1000), 200 * NS + 100 * NS);
    ck_assert_int_eq(time_alone(0, 0, 0), 200 * NS);
    ck_assert_int_eq(time_alone(2, 3, 1000), 30 * NS + 500 * NS);
    ck_assert_int_eq(time_alone(4, 5, 1000), NS + 1000 * NS);
    ck_assert_int_eq(time_alone(4, 5, 0), NS);
    open_network(2);
    send(2, 3, 1000000);
    send(3, 2, 1000000);
    ck_assert_int_eq(run(), 30 * NS + 1000 * US);
}

START_TEST(scales_differ_between_networks)
{
    load(_i, STAR);
    config.changes.latency_scale = 3;
    config.changes.bandwidth_scale = 0.25;
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, MIB), 3 * US + 4 * MIB * BYTE);
    /* What a stopped run leaves on the links must not slow the next. */
    send(0, 1, MIB);
    send(2, 1, MIB);
    events_fire(events, 3);
    config.changes.latency_scale = 0;
    config.changes.bandwidth_scale = 2;
    open_network(1);
    ck_assert_int_eq(time_alone(0, 1, MIB), MIB * BYTE / 2);

    int count;
    g_autofree link_usage_t *usage = network_link_usage(network, &count);
    ck_assert_int_eq(count, 2);
    ck_assert_str_eq(usage[1].name, "switch to n1");
    ck_assert_int_eq(usage[1].bytes, MIB);
    ck_assert_int_eq(usage[1].busy, MIB * BYTE / 2);
}

START_TEST(pairs_keep_their_order_and_nothing_is_early)
{
    load(_i, CLUSTER("radical='0-3' lat='0.5us' bb_bw='70Gbps' bb_lat='0.1us' bb_sharing_policy='FATPIPE' "
                     "sharing_policy='SHARED' limiter_link='130Gbps'"));
    config.message_gap = 3 * NS;
    open_network(2);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    simtime_t times[3000];
    for (int i = 0; i < 3000; i++) {
        times[i] = (i ? times[i - 1] : 0) + g_rand_int_range(random, 0, 2) * g_rand_int_range(random, 0, 8000000);
        int64_t bytes = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 0, 20));
        send_at(times[i], g_rand_int_range(random, 0, 8), g_rand_int_range(random, 0, 8), bytes);
    }
    run();
    int next_position[8][8] = {0};
    for (int i = 0; i < 3000; i++) {
        const message_t *message = messages->pdata[i];
        int source = message->transfer.ends.source, destination = message->transfer.ends.destination;
        ck_assert_int_ge(message->position, next_position[source][destination]);
        next_position[source][destination] = message->position;
        if (source / 2 != destination / 2)
            ck_assert_int_ge(message->arrived - times[i], 1100 * NS + message->transfer.bytes * 800 / 7 - 1);
    }
}

START_TEST(all_to_all_is_bound_by_the_uplinks)
{
    load(_i, CLUSTER("radical='0-1023' lat='0.3us' topology='FAT_TREE' topo_parameters='2;32,32;1,16;1,1'"));
    open_network(1);
    for (int step = 1; step < 64; step++)
        for (int source = 0; source < 64; source++)
            send(source, (source + step) % 64, 65536);
    /* 32 hosts send to 32 others over 16 links. */
    assert_near(run(), 32.0 * 32 / 16 * 65536 * BYTE + 1200 * NS, 2);
}

START_TEST(late_transfers_keep_their_precision)
{
    load(_i, CLUSTER("radical='0-3' lat='0.5us'"));
    config.changes.bandwidth_scale = 1e-9;
    open_network(1);
    send(0, 1, 1250000);
    const message_t *late = send_at(SIMTIME_SECOND * 86400 + 1, 2, 3, 25);
    assert_near(run(), 100000 * SIMTIME_SECOND + US, 1e-12);
    assert_near(late->arrived - SIMTIME_SECOND * 86400, 2 * SIMTIME_SECOND + US, 1e-6);
}

START_TEST(missing_route_stops_the_run)
{
    load(_i, "\n" TWO_HOSTS "</zone>");
    open_network(1);
    send(0, 1, 8);
    g_autoptr(GError) error = NULL;
    ck_assert(!network_run(network, &error));
    ck_assert_str_eq(error->message, "platform.xml:2: the zone 'z' has no route from 'a' to 'b'");
}

START_TEST(links_vary_over_time)
{
    scratch_write("bandwidth", "1e-3 4e9\n2e-3 1e9\nLOOPAFTER 1e-3\n", -1);
    scratch_write("latency", "0.1 1e-3\n0.2 1e-6\n", -1);
    load(_i, TWO_HOSTS "<link id='x' bandwidth='2GBps' bandwidth_file='bandwidth' latency_file='latency'/>"
                       "<route src='a' dst='b'><link_ctn id='x'/></route></zone>");
    open_network(1);
    /* 2, 4, 1 and 1 MB in the first four milliseconds, and then 4 MB a millisecond again. */
    ck_assert_int_eq(time_alone(0, 1, 10000000), 4500 * US);
    const message_t *slow = send_at(199900 * US, 0, 1, 0);
    const message_t *quick = send_at(200100 * US, 0, 1, 0);
    const message_t *later = send_at(300000 * US, 0, 1, 0);
    run();
    ck_assert_int_eq(slow->arrived, 200900 * US);
    ck_assert_int_gt(quick->position, slow->position);
    ck_assert_int_eq(later->arrived, 300001 * US);
}

/* Small and long transfers in two streams, often at one time and between the same endpoints. Returns what became of
 * each, and of the links. */
static GArray *random_traffic(bool always_connects)
{
    config.always_connects = always_connects;
    open_network(2);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    simtime_t time = 0;
    for (int i = 0; i < 4000; i++) {
        time += g_rand_int_range(random, 0, 2) * g_rand_int_range(random, 0, i % 500 < 250 ? 40 : 1500) * NS;
        int64_t bytes = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 0, i % 40 ? 14 : 22));
        message_t *message = send_at(time, g_rand_int_range(random, 0, 10), g_rand_int_range(random, 0, 10), bytes);
        message->transfer.stream = i % 4 ? STREAM_REQUESTS : STREAM_REPLIES;
    }
    run();
    GArray *results = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < messages->len; i++) {
        const message_t *one = messages->pdata[i];
        g_array_append_vals(results, (int64_t[]){one->sent, one->arrived, one->position, one->transfer.queued}, 4);
    }
    int count;
    g_autofree link_usage_t *usage = network_link_usage(network, &count);
    for (int i = 0; i < count; i++)
        g_array_append_val(results, usage[i].bytes);
    nic_usage_t nic = network_nic_usage(network, 0);
    return g_array_append_vals(results, (int64_t[]){nic.messages, nic.bytes_received, nic.busy, nic.queued}, 4);
}

START_TEST(going_alone_changes_no_time_and_no_order)
{
    const char *const platforms[] = {
        STAR, CLUSTER("radical='0-7' lat='0.3us' topology='FAT_TREE' topo_parameters='2;2,4;1,1;1,1'"),
        CLUSTER("radical='0-7' lat='0.3us' topology='TORUS' topo_parameters='8' sharing_policy='SHARED'"),
        CLUSTER("radical='0-7' lat='0.5us' bb_bw='30Gbps' bb_lat='0.1us'")};
    load(NETWORK_PACKET, platforms[_i / 2]);
    if (_i % 2) {
        config.message_gap = 30 * NS;
        config.miss_time = 20 * NS;
        config.packet_bytes = config.window_bytes = 1024;
    }
    g_autoptr(GArray) connected = random_traffic(true);
    g_autoptr(GArray) alone = random_traffic(false);
    ck_assert_int_eq(alone->len, connected->len);
    ck_assert(memcmp(alone->data, connected->data, alone->len * sizeof(int64_t)) == 0);
}

int main(void)
{
    TCase *cases = tcase_create("network");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    const TTest *under_both[] = {
        idle_route_takes_latency_and_size,
        narrowest_link_decides_however_long_the_route,
        small_transfers_pipeline,
        incast_fills_and_shares_the_bottleneck,
        ranks_of_a_host_share_its_link_and_take_turns,
        small_transfer_waits_for_one_packet_of_a_long_one,
        sharing_policies,
        limiter_bounds_both_ways_together,
        torus_host_uses_its_links_at_once,
        distance_is_latency_without_links,
        nic_spaces_messages_and_atomics,
        path_inside_a_host,
        scales_differ_between_networks,
        pairs_keep_their_order_and_nothing_is_early,
        all_to_all_is_bound_by_the_uplinks,
        late_transfers_keep_their_precision,
        missing_route_stops_the_run,
        links_vary_over_time,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(under_both); i++)
        tcase_add_loop_test(cases, under_both[i], NETWORK_PACKET, NETWORK_FLOW + 1);
    tcase_add_loop_test(cases, going_alone_changes_no_time_and_no_order, 0, 8);
    return unit_run("network", cases);
}
