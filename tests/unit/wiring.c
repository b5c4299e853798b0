/* Regular networks: their routes against a search of the graph and against SimGrid, and their bisections. */
#include "network/bisection.h"
#include "network/simgrid.h"
#include "transfers.h"

static const struct {
    blueprint_t blueprint;
    int hosts, switches;
    int bisection; /* in cables */
} shapes[] = {
    {{WIRING_STAR, .hosts = 10}, 10, 1, 10 / 2},
    /* A full fat tree has N / 2, and one that tapers t:1 has N / 2t. Three levels of k ports hold k^3 / 4 hosts under
     * 5 k^2 / 4 switches. */
    {{WIRING_FAT_TREE, .hosts = 32, .radix = 8}, 32, 8 + 4, 32 / 2},
    {{WIRING_FAT_TREE, .hosts = 60, .radix = 12, .taper = 2}, 64, 8 + 4, 64 / 4},
    {{WIRING_FAT_TREE, .hosts = 24, .radix = 10, .taper = 1.5}, 24, 4 + 4, 24 / 3},
    {{WIRING_FAT_TREE, .hosts = 128, .radix = 8}, 128, 80, 128 / 2},
    {{WIRING_FAT_TREE, .hosts = 96, .radix = 8, .levels = 3, .taper = 3}, 96, 16 + 4 * 2 + 2 * 4, 96 / 6},
    /* A torus has 2 N / k, where k is its longest side. */
    {{WIRING_TORUS, .hosts = 64}, 64, 0, 2 * 64 / 4},
    {{WIRING_TORUS, .dimensions = 3, .sizes = {3, 8, 5}}, 120, 0, 2 * 120 / 8},
    {{WIRING_TORUS, .hosts = 14, .dimensions = 1}, 14, 0, 2},
    /* A dragonfly of g groups, with c cables between any two, has c g^2 / 4. */
    {{WIRING_DRAGONFLY, .hosts = 64, .radix = 7}, 64, 32, 8 * 8 / 4},
    {{WIRING_DRAGONFLY, .hosts = 180, .radix = 11}, 180, 60, 10 * 10 / 4},
    {{WIRING_DRAGONFLY, .hosts = 256, .radix = 15}, 256, 64, 4 * 8 * 8 / 4},
    {{WIRING_DRAGONFLY, .hosts = 80, .groups = 10, .routers = 4}, 80, 40, 10 * 10 / 4},
};

/* What a minimal route minimizes: in a dragonfly the global cables first, and then all. */
static int cost_of(const wiring_t *wiring, uint32_t way)
{
    return wiring->kind == WIRING_DRAGONFLY && wiring_cable(wiring, way)->tier == 3 ? 100 : 1;
}

/* Bellman and Ford. */
static int *search(const wiring_t *wiring, int source)
{
    int *costs = g_new0(int, wiring->names->len);
    for (int node = 0; node < (int)wiring->names->len; node++)
        costs[node] = node == source ? 0 : G_MAXINT / 2;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t way = 0; way < 2 * wiring->cables->len; way++) {
            int cost = costs[wiring_origin(wiring, way)] + cost_of(wiring, way);
            int *known = &costs[wiring_origin(wiring, way ^ 1)];
            has_changed |= cost < *known;
            *known = MIN(*known, cost);
        }
    }
    return costs;
}

static void assert_minimal_routes(const wiring_t *wiring)
{
    g_autofree uint32_t *ways = g_new(uint32_t, wiring->longest);
    for (int source = 0; source < wiring->hosts; source++) {
        g_autofree int *costs = search(wiring, source);
        for (int destination = 0; destination < wiring->hosts; destination++) {
            int count = source == destination ? 0 : wiring->route(wiring, source, destination, ways);
            int node = source, cost = 0;
            for (int i = 0; i < count && wiring_origin(wiring, ways[i]) == node; i++) {
                node = wiring_origin(wiring, ways[i] ^ 1);
                cost += cost_of(wiring, ways[i]);
            }
            if (node != destination || cost != costs[destination])
                ck_abort_msg("the route from %d to %d ends at %d after %d, not %d", source, destination, node, cost,
                             costs[destination]);
        }
    }
}

static double bisection(void)
{
    g_autoptr(changes_t) changes = changes_new(topology, &config.changes, NULL);
    return bisection_bandwidth(topology, changes);
}

START_TEST(generated_shape_has_minimal_routes_and_the_textbook_bisection)
{
    load_generated(NETWORK_PACKET, shapes[_i].blueprint);
    const wiring_t *wiring = topology_platform(topology)->wiring;
    ck_assert_int_eq(wiring->kind, shapes[_i].blueprint.kind);
    ck_assert_int_eq(wiring->hosts, shapes[_i].hosts);
    ck_assert_int_eq(wiring->names->len - wiring->hosts, shapes[_i].switches);
    assert_minimal_routes(wiring);
    assert_near(bisection(), shapes[_i].bisection * 12.5e9, 1e-6);

    g_autofree double *ports = g_new0(double, wiring->names->len);
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way++)
        ports[wiring_origin(wiring, way)] += wiring_link(wiring, way).bandwidth / 12.5e9;
    for (guint node = 0; shapes[_i].blueprint.radix && node < wiring->names->len; node++)
        ck_assert_double_le(ports[node], shapes[_i].blueprint.radix);
}

static const simgrid_t *simgrid;

/* Each of our links is always the same one of SimGrid's, and is like it. */
static void assert_same_route(const route_t *ours, const GPtrArray *theirs, GHashTable *matches)
{
    if (ours->count != (int)theirs->len)
        ck_abort_msg("a route of %d links has %u in SimGrid", ours->count, theirs->len);
    for (int hop = 0; hop < ours->count; hop++) {
        /* No handle is odd, so one table holds both directions. */
        void *number = GUINT_TO_POINTER(2 * ours->links[hop] + 1), *handle = theirs->pdata[hop];
        if (!g_hash_table_contains(matches, number) && !g_hash_table_contains(matches, handle)) {
            g_hash_table_insert(matches, number, handle);
            g_hash_table_insert(matches, handle, number);
        }
        link_facts_t link = topology_link(topology, ours->links[hop]), other = simgrid->link_facts(handle);
        if (g_hash_table_lookup(matches, number) != handle || link.bandwidth != other.bandwidth ||
            ABS(link.latency - other.latency) > 1e-15 || link.is_fatpipe != other.is_fatpipe)
            ck_abort_msg("%s is not %s", topology_link_name(topology, ours->links[hop]), simgrid->link_name(handle));
    }
}

static void compare_with_simgrid(void *matches, int source, int destination, const route_t *route)
{
    const host_t *hosts = topology_hosts(topology, &(int){0});
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    simgrid->route(simgrid->find_host(hosts[source].name), simgrid->find_host(hosts[destination].name), links,
                   &(double){0});
    assert_same_route(route, links, matches);
}

static void assert_simgrid_agrees(const platform_t *platform)
{
    GError *error = NULL;
    simgrid = simgrid_open(platform, &error);
    ck_assert_msg(simgrid, "%s", error->message);
    g_autoptr(GHashTable) matches = g_hash_table_new(NULL, NULL);
    ck_assert(topology_visit_routes(topology, compare_with_simgrid, matches));
}

START_TEST(simgrid_loads_the_generated_file_and_takes_the_same_routes)
{
    g_autoptr(GString) xml = generate(shapes[_i].blueprint);
    load_text(NETWORK_PACKET, xml->str);
    platform_t as_written = *topology_platform(topology);
    as_written.xml = xml;
    assert_simgrid_agrees(&as_written);
}

static const char *const clusters[] = {
    CLUSTER("radical='7,2-4' lat='1us' bb_bw='1Gbps' bb_lat='2us' bb_sharing_policy='FATPIPE' limiter_link='2Gbps'"),
    CLUSTER("radical='0-3' lat='1us' sharing_policy='SHARED'"),
    CLUSTER("radical='0-23' lat='1us' topology='FAT_TREE' topo_parameters='2;6,4;1,3;1,2'"),
    CLUSTER("radical='0-23' lat='1us' topology='FAT_TREE' topo_parameters='3;4,3,2;2,2,3;1,1,1'"),
    CLUSTER("radical='0-29' lat='1us' topology='TORUS' topo_parameters='2,1,3,5' sharing_policy='SHARED'"),
    CLUSTER("radical='0-23' lat='1us' topology='TORUS' topo_parameters='6,4' limiter_link='2Gbps'"),
    CLUSTER("radical='0-23' lat='1us' topology='DRAGONFLY' topo_parameters='3,4;1,1;4,2;2'"),
};

/* Without a zone around it, SimGrid 4.1 crashes on a cluster that has a topology. */
START_TEST(simgrid_takes_the_same_routes_through_a_cluster)
{
    g_autofree char *zone = g_strconcat("<zone id='z' routing='Full'>", clusters[_i], "</zone>", NULL);
    load(NETWORK_PACKET, zone);
    ck_assert_ptr_nonnull(topology_platform(topology)->wiring);
    assert_simgrid_agrees(topology_platform(topology));
}

/* SimGrid's own routes are not minimal here. */
START_TEST(dragonfly_with_several_chassis_has_minimal_routes)
{
    load(NETWORK_PACKET, CLUSTER("radical='0-71' lat='1us' topology='DRAGONFLY' topo_parameters='3,4;4,3;3,1;2'"));
    assert_minimal_routes(topology_platform(topology)->wiring);
}

START_TEST(edited_dragonfly_keeps_its_edits)
{
    g_autoptr(GString) xml = generate((blueprint_t){WIRING_DRAGONFLY, .hosts = 72, .radix = 7});
    g_string_replace(xml, "\"global-0-1\" bandwidth=\"12.5GBps\"", "\"global-0-1\" bandwidth=\"1.25GBps\"", 1);
    /* With a one-way route it is no dragonfly, and goes to SimGrid. */
    if (_i)
        g_string_replace(xml, "<zoneRoute src=\"group 7\"", "<zoneRoute symmetrical='NO' src=\"group 7\"", 1);
    load_text(NETWORK_PACKET, xml->str);
    ck_assert_int_eq(!topology_platform(topology)->wiring, _i);
    open_network(1);
    /* Router 0 of group 0 leads to router 3 of group 1. */
    ck_assert_int_eq(time_alone(0, 15, MIB), 900 * NS + 10 * MIB * BYTE);
}

START_TEST(bisection_follows_the_narrowest_cut)
{
    load(NETWORK_PACKET, CLUSTER("radical='0-7' lat='1us' bb_bw='150Gbps'"));
    assert_near(bisection(), 150e9 / 8, 1e-6);
    load(NETWORK_PACKET, CLUSTER("radical='0-7' lat='1us' limiter_link='10Gbps'"));
    assert_near(bisection(), 4 * 10e9 / 8, 1e-6);
    load_generated(NETWORK_PACKET, shapes[1].blueprint);
    config.changes.overrides = (char *[]){"link.leaf 0 to spine 0.bandwidth-scale=0.25", NULL};
    assert_near(bisection(), 15.25 * 12.5e9, 1e-6);
    load(NETWORK_PACKET, TWO_HOSTS "<link id='x' bandwidth='3GBps'/><link id='y' bandwidth='2GBps'/>"
                                   "<route src='a' dst='b'><link_ctn id='x'/><link_ctn id='y'/></route></zone>");
    assert_near(bisection(), 2e9, 1e-6);
}

int main(void)
{
    TCase *cases = tcase_create("wiring");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, generated_shape_has_minimal_routes_and_the_textbook_bisection, 0, G_N_ELEMENTS(shapes));
    tcase_add_loop_test(cases, simgrid_loads_the_generated_file_and_takes_the_same_routes, 0, G_N_ELEMENTS(shapes));
    tcase_add_loop_test(cases, simgrid_takes_the_same_routes_through_a_cluster, 0, G_N_ELEMENTS(clusters));
    tcase_add_test(cases, dragonfly_with_several_chassis_has_minimal_routes);
    tcase_add_loop_test(cases, edited_dragonfly_keeps_its_edits, 0, 2);
    tcase_add_test(cases, bisection_follows_the_narrowest_cut);
    return unit_run("wiring", cases);
}
